-- Text split into arrays and maps, which are searched, sorted and joined.
-- input: auctions
-- rows: 1000000
-- sink: blackhole
SELECT auction, CARDINALITY(words) AS word_count, words[1] AS first_word, ARRAY_CONTAINS(words, 'a') AS has_article,
  ARRAY_JOIN(ARRAY_SORT(ARRAY_DISTINCT(words)), ' ') AS vocabulary, parameters['partner'] AS partner
FROM (
  SELECT auction, SPLIT(note, ' ') AS words, STR_TO_MAP(SPLIT_INDEX(url, '?', 1), '&', '=') AS parameters
  FROM bids)
