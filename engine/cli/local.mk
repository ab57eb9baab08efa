tidings_SOURCES += engine/cli/main.c
tidings_SOURCES += engine/cli/cli.c engine/cli/cli.h engine/cli/commands.h
tidings_SOURCES += engine/cli/names.c engine/cli/names.h
tidings_SOURCES += engine/cli/regress.c
