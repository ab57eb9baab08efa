tidings_SOURCES += engine/cli/main.c
tidings_SOURCES += engine/cli/cli.c engine/cli/cli.h engine/cli/commands.h
