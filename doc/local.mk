dist_doc_DATA = doc/development.md
