-- How the text of a cell is read. Each read_ macro gives NULL for text that is not of its kind.

-- Most cells are plain ASCII with no space at either end, and need no work.
CREATE MACRO tidy(cell) AS CASE
    WHEN cell = '' THEN NULL
    WHEN cell >= '!' AND strlen(cell) = length(cell)
        AND NOT (suffix(cell, ' ') OR suffix(cell, chr(9)) OR suffix(cell, chr(10)) OR contains(cell, chr(0))) THEN cell
    ELSE nullif(regexp_replace(
        nfc_normalize(regexp_replace(replace(cell, chr(0), ''), '[\x{a0}\x{202f}]', ' ', 'g')),
        '^[\s\x{feff}]+|\s+$', '', 'g'), '')
END;

-- A program that has met one empty cell writes the key 12 as 12.0.
CREATE MACRO as_key(cell) AS CASE WHEN suffix(cell, '.0') THEN regexp_replace(cell, '^(-?\d+)\.0$', '\1') ELSE cell END;

CREATE MACRO unit_of(cell) AS regexp_extract(cell,
    '[A-Z]{0,2}\p{Sc}|%|\b(USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|HKD|SGD|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|kr)\b|zł|Kč');

-- These two are several times quicker than reading, and so spare most columns of a large table.
CREATE MACRO is_plain_integer(cell) AS try_cast(cell AS BIGINT)::VARCHAR IS NOT DISTINCT FROM cell;
CREATE MACRO is_plain_day(cell) AS try_cast(cell AS DATE)::VARCHAR IS NOT DISTINCT FROM cell AND (cell IS NULL OR strlen(cell) = 10);

-- 007, and a run of digits too long for an integer, are identifiers.
CREATE MACRO is_digit_code(cell) AS regexp_full_match(cell, '0\d+|\d{19,}');

-- Numbers stay text until they are written, so that a long whole number loses no digit.
CREATE MACRO is_plain_number(cell) AS regexp_full_match(cell, '-?(0|[1-9]\d{0,17})(\.\d+)?([eE][-+]\d\d?)?');

CREATE MACRO with_minus(cell) AS regexp_replace(
    regexp_replace(trim(replace(cell, '−', '-')), '^\(\s*(.*?)\s*\)$|^([\d.,]+)-$', '-\1\2'),
    '^(-)\s+|^\+(\d{1,8}(?:[.,]\d+)?)$', '\1\2');

CREATE MACRO read_number(cell) AS CASE
    WHEN cell IS NULL OR is_plain_number(cell) THEN cell
    WHEN regexp_full_match(with_minus(cell),
        '-?((0|[1-9]\d{0,17}|[1-9]\d{0,2}([, ''’]\d{3}){1,5}|[1-9]\d?(,\d\d){1,6},\d{3})(\.\d+([eE]\d\d?)?)?|\.\d+)')
    THEN regexp_replace(with_minus(cell), '[, ''’]', '', 'g')
END;

CREATE MACRO read_comma_number(cell) AS CASE
    WHEN regexp_full_match(with_minus(cell), '-?(0|[1-9]\d{0,17}|[1-9]\d{0,2}([. ''’]\d{3}){1,5})(,\d+)?([eE][-+]\d\d?)?')
    THEN replace(regexp_replace(with_minus(cell), '[. ''’]', '', 'g'), ',', '.')
END;

CREATE MACRO read_truth(cell) AS CASE
    WHEN lower(cell) IN ('yes', 'y', 'true', 't') THEN true
    WHEN lower(cell) IN ('no', 'n', 'false', 'f') THEN false
END;

CREATE MACRO clock_pattern() AS '(?i)(?:,? +|T)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?)$';

CREATE MACRO read_clock(clock) AS CASE
    WHEN clock = '' THEN TIME '00:00'
    WHEN suffix(lower(clock), 'm') THEN try_strptime(upper(replace(clock, ' ', '')), ['%I:%M%p', '%I:%M:%S%p'])::TIME
    ELSE try_cast(clock AS TIME)
END;

-- A year of two digits is tried first, since %Y would take 24 for the year 24.
CREATE MACRO read_day(day, day_first) AS CASE
    WHEN regexp_full_match(day, '\d{4}[-/.]\d\d?[-/.]\d\d?')
        THEN try_strptime(regexp_replace(day, '[/.]', '-', 'g'), '%Y-%m-%d')
    WHEN day_first AND regexp_full_match(day, '\d\d?[-/]\d\d?[-/](\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d')
        THEN try_strptime(regexp_replace(day, '[/.]', '-', 'g'), ['%d-%m-%y', '%d-%m-%Y'])
    WHEN NOT day_first AND regexp_full_match(day, '\d\d?[-/]\d\d?[-/](\d\d){1,2}')
        THEN try_strptime(replace(day, '/', '-'), ['%m-%d-%y', '%m-%d-%Y'])
    WHEN regexp_full_match(day, '(\d\d?(st|nd|rd|th)?[- ][A-Za-z]{3,9}\.?|[A-Za-z]{3,9}\.? \d\d?(st|nd|rd|th)?),?[- ](\d\d){1,2}')
        THEN try_strptime(
            regexp_replace(regexp_replace(day, '(\d)(?:st|nd|rd|th)|([A-Za-z]{3})[a-z]*', '\1\2', 'g'), '[-., ]+', ' ', 'g'),
            ['%d %b %y', '%d %b %Y', '%b %d %y', '%b %d %Y'])
END::DATE;

CREATE MACRO read_date(cell, day_first) AS CASE
    WHEN cell IS NULL OR regexp_full_match(cell, '[1-9]\d{3}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?)?')
        THEN try_cast(cell AS TIMESTAMP)
    WHEN regexp_full_match(cell, '\w{1,9}[-/. ].{3,30}\d.{0,3}')
        THEN read_day(regexp_replace(cell, clock_pattern(), ''), day_first)
            + read_clock(regexp_extract(cell, clock_pattern(), 1))
END;

-- Spreadsheets count days from the end of 1899.
CREATE MACRO read_serial_date(cell) AS CASE
    WHEN try_cast(cell AS DOUBLE) BETWEEN 61 AND 100000
        THEN TIMESTAMP '1899-12-30' + to_seconds(round(try_cast(cell AS DOUBLE) * 86400))
    ELSE read_date(cell, NULL::BOOLEAN)
END;

CREATE MACRO read_zoned_date(cell) AS CASE
    WHEN regexp_full_match(cell, '\d{4}-\d\d-\d\d[ T]([01]\d|2[0-3]):\d\d(:\d\d(\.\d{1,9})?)? ?(Z|UTC|[-+](0\d|1[0-4])(:?[0-5]\d)?)')
        AND try_cast(regexp_extract(cell, '^.{11}[\d:]+') AS TIMESTAMP) IS NOT NULL
    THEN left(cell, 10) || 'T' || replace(replace(cell[12:], ' ', ''), 'UTC', 'Z')
END;

CREATE MACRO read_list(cell) AS CASE
    WHEN prefix(cell, '["') OR cell = '[]' THEN try_cast(try_cast(cell AS JSON) AS VARCHAR[])
END;

-- In a sample, each value comes once, with the number of cells that hold it.
CREATE MACRO tally(cells, test) AS sum(CASE WHEN test THEN cells ELSE 0 END);
