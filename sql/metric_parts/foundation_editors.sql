-- Each period's active editors, by the Foundation's definition, each with the earliest creation of
-- the accounts that they used in it.
CREATE OR REPLACE MACRO foundation_editors() AS TABLE
WITH made AS (
    SELECT period_of(event_timestamp) AS period, wiki_id, COLUMNS('^author_'),
           count(*) FILTER (page_namespace_is_content_historical) AS content_edits
    FROM chosen_edits() WHERE author_id IS NOT NULL GROUP BY ALL
), by_account AS (
    SELECT period, wiki_id, author_id, max(editor) AS editor, min(editor_created) AS created,
           sum(content_edits) AS content_edits
    FROM attributed(made)
    GROUP BY ALL HAVING NOT bool_or(is_or_was_bot OR editor_type = 'anonymous'))
SELECT period, wiki_of(wiki_id) AS wiki, editor, min(created) AS created
FROM by_account WHERE NOT regexp_matches(editor, 'bot\b')
GROUP BY ALL HAVING sum(content_edits) >= 5;
