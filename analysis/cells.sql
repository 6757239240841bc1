-- Truth values and counts as people type them in a table. Each gives NULL for what it cannot read.
CREATE MACRO is_blank(cell) AS
    cell IS NULL OR lower(cell) IN ('null', 'none', 'na', 'n/a', '#n/a', 'nan', '-');

CREATE MACRO truth(cell) AS CASE
    WHEN cell IN ('1', 'true') THEN true
    WHEN cell IN ('0', 'false') THEN false
    WHEN regexp_full_match(lower(cell), 't|true|y|yes|1[.,]0+') THEN true
    WHEN regexp_full_match(lower(cell), 'f|false|n|no|0[.,]0+') THEN false END;

CREATE MACRO in_ascii(cell) AS
    translate(cell, '０１２３４５６７８９٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹', repeat('0123456789', 3));

CREATE MACRO ordinal(cell) AS CASE
    WHEN regexp_full_match(cell, '0|[1-9]\d*') THEN cell
    ELSE nullif(regexp_extract(in_ascii(cell), '^0*(\d+)([.,]0+)?$', 1), '') END;

-- 1.234 or 1,234, which only the file's dialect can decide.
CREATE MACRO has_two_readings(cell) AS regexp_full_match(in_ascii(cell), '[1-9]\d{0,2}[.,]\d{3}');

CREATE MACRO ungrouped(cell) AS CASE
    WHEN regexp_full_match(cell, '[1-9]\d{0,2}(,\d{3})+(\.\d+)?') THEN replace(cell, ',', '')
    WHEN regexp_full_match(cell, '[1-9]\d{0,2}\.\d{3}') THEN cell
    WHEN regexp_full_match(cell, '[1-9]\d{0,2}(\.\d{3})+(,\d+)?') THEN translate(cell, ',.', '.')
    WHEN regexp_full_match(cell, '\+?\d+([\s\pZ''’_]\d{3})+([.,]\d+)?')
        THEN replace(regexp_replace(cell, '[\s\pZ''’_]', '', 'g'), ',', '.')
    ELSE replace(regexp_replace(cell, '^\pZ+|\pZ+$', '', 'g'), ',', '.') END;

CREATE MACRO amount(cell, decimal_point) AS CASE
    WHEN regexp_full_match(cell, '\d+(\.(\d{1,2}|\d{4,}))?') THEN cell::DOUBLE
    WHEN decimal_point OR NOT has_two_readings(cell)
        THEN try_cast(ungrouped(in_ascii(cell)) AS DOUBLE) END;
