-- Digests and encodings.
-- input: auctions
-- rows: 1000000
-- sink: blackhole
SELECT auction, MD5(url) AS url_key, SHA256(CONCAT(channel, CAST(bidder AS STRING))) AS pseudonym,
  TO_BASE64(note) AS packed_note, HEX(price) AS price_hex, URL_ENCODE(url) AS escaped_url
FROM bids
