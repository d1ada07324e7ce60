-- Records of 100 KB, read and written.
-- input: documents
-- rows: 8000
-- sink: json
SELECT id, site, title, body, CHAR_LENGTH(body) AS characters FROM documents WHERE status = 200
