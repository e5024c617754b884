-- One row for each page, hidden titles included. Where the table has no state table of pages, this
-- works out from the history what it can.
CREATE VIEW page_state AS
SELECT * RENAME (is_deleted AS page_is_deleted) FROM (
SELECT wiki_id, page_id,
       arg_max(page_title_historical, recency) AS page_title,
       arg_max(page_namespace_historical, recency) AS page_namespace,
       arg_max(page_namespace_is_content_historical, recency) AS page_namespace_is_content,
       NULL::BOOLEAN AS page_is_redirect,
       -- Deletions patch revision rows only. A snapshot does not say page_is_deleted of a page
       -- whose deletion was suppressed.
       coalesce(arg_max(coalesce(page_is_deleted, revision_is_deleted_by_page_deletion), recency)
                    FILTER (event_entity = 'revision'),
                arg_max(page_is_deleted, recency), false) AS is_deleted,
       if(is_deleted, max(event_timestamp) FILTER (event_type = 'delete'), NULL)
           AS page_deletion_timestamp,
       min(event_timestamp) FILTER (event_entity = 'page' AND event_type = 'create')
           AS page_creation_timestamp,
       min(event_timestamp) FILTER (event_entity = 'revision') AS page_first_edit_timestamp,
       page_creation_timestamp AS page_start_timestamp
FROM (
    -- Within one second, revisions go by id, and come last, as each move leaves one.
    SELECT *, epoch_us(event_timestamp)::HUGEINT * 100_000_000_000
              + coalesce(revision_id + 1, (event_type = 'move')::INTEGER) AS recency
    FROM own_columns(history)
    WHERE event_entity IN ('revision', 'page') AND page_id > 0)
GROUP BY wiki_id, page_id);
