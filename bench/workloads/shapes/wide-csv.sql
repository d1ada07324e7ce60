-- 200 columns of CSV, read and written.
-- input: wide-csv
-- rows: 150000
-- sink: csv
SELECT * FROM machines /*+ OPTIONS('csv.null-literal' = '') */ WHERE state_1 = 'running'
