-- Quoted CSV with commas, quotes and line breaks in its text, read and written.
-- input: tickets
-- rows: 2000000
-- sink: csv
SELECT id, customer, address, message, refund, ts FROM tickets WHERE status <> 'closed'
