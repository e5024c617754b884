-- For a query at an earlier version of the table: what `later_history`, its current version, shows
-- to be hidden is masked there too.
CREATE OR REPLACE MACRO library.with_later_hidings(source_table) AS TABLE
SELECT earlier.* REPLACE (
           if(later.parts IS NULL, earlier.revision_deleted_parts,
              [part FOR part IN ['text', 'comment', 'user']
                    IF part IN list_concat(later.parts, earlier.revision_deleted_parts)])
               AS revision_deleted_parts)
FROM library.own_columns(source_table) earlier
LEFT JOIN (SELECT wiki_id, revision_id, any_value(revision_deleted_parts) AS parts
           FROM later_history WHERE len(revision_deleted_parts) > 0 GROUP BY ALL) later
       ON later.wiki_id = earlier.wiki_id AND later.revision_id = earlier.revision_id;

CREATE OR REPLACE MACRO library.is_suppressed_since(wiki, page) AS
((wiki, page) IN (
    SELECT (wiki_id, page_id) FROM later_history
    WHERE page_id IS NOT NULL
      AND (coalesce(page_is_deleted, revision_is_deleted_by_page_deletion)
           OR event_type IN ('delete', 'restore'))
    GROUP BY wiki_id, page_id
    HAVING library.page_is_suppressed(
        source, event_entity, event_type, event_timestamp, event_user_text_historical,
        event_meta_id, revision_id, revision_deleted_parts,
        coalesce(page_is_deleted, revision_is_deleted_by_page_deletion))) AND page IS NOT NULL) IS TRUE;

CREATE OR REPLACE MACRO library.is_name_hidden_since(name) AS
(name IN (SELECT coalesce(user_text_historical, event_user_text_historical) FROM later_history
          WHERE event_entity <> 'page' AND ('user' IN revision_deleted_parts) IS NOT TRUE))
    IS NOT TRUE;
