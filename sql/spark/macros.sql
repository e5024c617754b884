-- What src/query/spark/ translates Spark's casts and functions into. Where a value may be one on
-- which the two engines differ, a macro fails.

CREATE MACRO spark_refuse(value, what) AS
error('mwhist cannot tell what Spark makes of ''' || value || ''' ' || what);

CREATE MACRO spark_at_least_0(n) AS CASE WHEN n < 0 THEN 0 ELSE n END;
CREATE MACRO spark_positive(n) AS CASE WHEN n > 0 THEN n END;
-- Of two integers, rounded half away from zero.
CREATE MACRO spark_quotient(a, b) AS (a * 2 + sign(a) * abs(b)) // nullif(b * 2, 0);

-- Casts

CREATE MACRO spark_integer(t) AS CASE
WHEN regexp_full_match(t, '[\x00- \x7f]*[+-]?\d+(\.\d*)?[\x00- \x7f]*')
    THEN TRY_CAST(regexp_extract(t, '-?\d+') AS BIGINT)
WHEN regexp_full_match(t, '[\x00- \x7f]*[+-]?\.\d*[\x00- \x7f]*') THEN 0 END;

-- The text if it is a number, or else NULL.
CREATE MACRO spark_number(t) AS CASE
WHEN regexp_full_match(t, ' *[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)? *') THEN t
WHEN regexp_full_match(t, '(?i)[\x00- ]*[+-]?(nan|inf|infinity|0x.*p.*|[\d.]+(e[+-]?\d+)?[df]?)[\x00- ]*')
     AND NOT regexp_matches(t, '\..*\.') THEN spark_refuse(t, 'as a number') END;

-- Beyond these bounds, Java writes an exponent.
CREATE MACRO spark_double_text(x) AS CASE
WHEN x = 0 OR abs(x) >= 0.001 AND abs(x) < 1e7 THEN CAST(x AS VARCHAR)
WHEN x IS NOT NULL THEN spark_refuse(x, 'as a string; round it and CAST it to a decimal') END;

CREATE MACRO spark_time(t) AS CASE
WHEN regexp_full_match(t, '\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?Z?)?')
    THEN TRY_CAST(t AS TIMESTAMP)
WHEN regexp_full_match(t, '\d{4}(-\d\d)?') THEN TRY_CAST(left(t || '-01-01', 10) AS TIMESTAMP)
WHEN regexp_matches(t, '(?i)\d|epoch|now|today|tomorrow|yesterday')
    THEN spark_refuse(t, 'as a time; write it as 2026-01-31 23:59:59') END;

-- Times

CREATE MACRO spark_read_time(t, regex, format, pattern) AS CASE
WHEN regexp_matches(t, regex) THEN strptime(regexp_extract(t, regex, 1), format)
WHEN t IS NOT NULL THEN spark_refuse(t, 'by the time pattern ' || pattern) END;

CREATE MACRO spark_month_seconds(t) AS floor(epoch(t - date_trunc('month', t)));
CREATE MACRO spark_months_between(a, b) AS
round(1e8 * (date_diff('month', b, a) + CASE
    WHEN day(a) = day(b) OR CAST(a AS DATE) = last_day(a) AND CAST(b AS DATE) = last_day(b) THEN 0
    ELSE (spark_month_seconds(a) - spark_month_seconds(b)) / (31 * 86400) END)) / 1e8;

-- Strings

-- Positions 0 and 1 are both the first character, and one before the start uses up length.
CREATE MACRO spark_substr(t, place, size) AS CASE
WHEN place >= 0 THEN substr(t, greatest(place, 1), spark_at_least_0(size))
WHEN place < 0 THEN substr(t, greatest(length(t) + place, 0) + 1,
                           spark_at_least_0(size + least(length(t) + place, 0))) END;

-- Java has a final sigma, and lets one letter become two.
CREATE MACRO spark_lower(t) AS
lower(regexp_replace(replace(t, 'İ', 'i' || chr(775)), '(\pL)Σ(\PL|$)', '\1ς\2', 'g'));
CREATE MACRO spark_upper(t) AS CASE
WHEN regexp_matches(t, '[ŉǰΐΰևẖ-ẚὐὒὔὖᾀ-ῼﬀ-ﬗ]') THEN spark_refuse(t, 'in upper case')
ELSE upper(replace(t, 'ß', 'SS')) END;

-- The engines go on from an empty match in different ways.
CREATE MACRO spark_searched(t, regex) AS CASE
WHEN regexp_full_match('', regex) THEN spark_refuse(regex, 'as a pattern, since it matches empty text')
ELSE t END;

-- Arrays

CREATE MACRO spark_without_nulls(items) AS list_filter(items, lambda item: item IS NOT NULL);
-- False, or NULL if an item is.
CREATE MACRO spark_null_if_any(items) AS nullif(list_position(items, NULL) IS NOT NULL, true);
CREATE MACRO spark_overlap(a, b) AS
list_has_any(a, b) OR len(a) > 0 AND len(b) > 0 AND spark_null_if_any(a || b);
CREATE MACRO spark_distinct(items) AS
list_filter(items, lambda item, place: list_position(items, item) = place);
CREATE MACRO spark_those_in(a, b, is_in) AS CASE WHEN b IS NOT NULL THEN
list_filter(spark_distinct(a), lambda one: (list_position(b, one) IS NOT NULL) = is_in) END;
CREATE MACRO spark_join(items, separator) AS CASE WHEN items IS NOT NULL AND separator IS NOT NULL
THEN coalesce(list_aggregate(items, 'string_agg', separator), '') END;
