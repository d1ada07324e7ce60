-- Calls the functions of functions.c, which says how to build them.

CREATE FUNCTION fahrenheit AS 'fahrenheit' LANGUAGE C USING LIBRARY '${LIBRARY:-functions.so}';
CREATE FUNCTION words AS 'words' LANGUAGE C USING LIBRARY '${LIBRARY:-functions.so}';
CREATE FUNCTION median AS 'median' LANGUAGE C USING LIBRARY '${LIBRARY:-functions.so}';

SET 'execution.runtime-mode' = 'batch';

CREATE VIEW readings (tags, celsius) AS
VALUES ('roof north', 10), ('roof south', 30), ('cellar north', 5), ('roof', 15);

SELECT word, median(fahrenheit(celsius))
FROM readings, LATERAL TABLE(words(tags))
GROUP BY word
ORDER BY word;
