# The man page takes its commands from the program's own --help.
man1_MANS = doc/tidings.1
EXTRA_DIST += doc/tidings.1.in doc/man-page.sh
CLEANFILES += doc/tidings.1
doc/tidings.1: doc/tidings.1.in doc/man-page.sh tidings$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) doc && $(SHELL) "$(srcdir)/doc/man-page.sh" ./tidings "$(srcdir)/doc/tidings.1.in" \
	  "$(modelsdir)" "$(docdir)" > $@.new && mv $@.new $@

dist_doc_DATA = doc/development.md
dist_doc_DATA += doc/streaming.md doc/c-api.md
dist_doc_DATA += doc/language.md
dist_doc_DATA += doc/commands.md doc/data-files.md
dist_doc_DATA += doc/gap-filling.md doc/models.md
dist_doc_DATA += doc/surrogates.md
dist_doc_DATA += doc/pictures.md
docimagesdir = $(docdir)/images
dist_docimages_DATA = doc/images/lmc-graph.svg doc/images/filled-gap.png
dist_doc_DATA += doc/approximations.md doc/nodes.md doc/plugins.md
dist_doc_DATA += doc/experiments.md
dist_doc_DATA += doc/optimisation.md doc/studies.md
dist_doc_DATA += doc/performance.md
dist_doc_DATA += doc/methods.md doc/architecture.md
