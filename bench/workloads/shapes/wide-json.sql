-- 200 columns of JSON, all of them read.
-- input: wide-json
-- rows: 150000
-- sink: blackhole
SELECT * FROM machines WHERE state_1 = 'running'
