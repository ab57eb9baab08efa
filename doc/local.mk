dist_doc_DATA = doc/development.md
dist_doc_DATA += doc/streaming.md doc/c-api.md
dist_doc_DATA += doc/language.md
dist_doc_DATA += doc/commands.md doc/data-files.md
dist_doc_DATA += doc/gap-filling.md doc/models.md
dist_doc_DATA += doc/surrogates.md
