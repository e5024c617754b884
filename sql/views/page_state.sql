-- One row for each page, hidden titles included. Where the table has no state table of pages, this
-- works out from the history what it can, as src/model/state_rules.cc would.
CREATE VIEW page_state AS
SELECT * RENAME (is_deleted AS page_is_deleted) FROM (
SELECT wiki_id, page_id,
       arg_max(page_title_historical, recency) AS page_title,
       arg_max(page_namespace_historical, recency) AS page_namespace,
       arg_max(page_namespace_is_content_historical, recency) AS page_namespace_is_content,
       NULL::BOOLEAN AS page_is_redirect,
       -- A snapshot does not say page_is_deleted of a page whose deletion was suppressed.
       arg_max(if(source = 'events', event_type = 'delete',
                  coalesce(page_is_deleted, revision_is_deleted_by_page_deletion, false)), recency)
           AS is_deleted,
       if(is_deleted, max(event_timestamp) FILTER (event_type = 'delete'), NULL)
           AS page_deletion_timestamp,
       min(event_timestamp) FILTER (event_entity = 'page' AND event_type = 'create')
           AS page_creation_timestamp,
       min(event_timestamp) FILTER (
           event_entity = 'revision' AND (source <> 'events' OR coalesce(revision_parent_id, 0) = 0))
           AS page_first_edit_timestamp,
       page_creation_timestamp AS page_start_timestamp
FROM (
    -- Within one second, creation comes first, then revisions by id, and a deletion last.
    SELECT *, epoch_us(event_timestamp)::HUGEINT * 100_000_000_000
              + CASE WHEN revision_id IS NOT NULL THEN revision_id
                     WHEN event_type LIKE 'create%' THEN 0
                     ELSE 99_999_999_998 + (event_type = 'delete')::INTEGER END AS recency
    FROM own_columns(history)
    WHERE event_entity IN ('revision', 'page') AND page_id > 0)
GROUP BY wiki_id, page_id);
