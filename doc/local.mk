dist_doc_DATA = doc/development.md
dist_doc_DATA += doc/language.md
