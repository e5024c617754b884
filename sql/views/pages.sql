-- One row for each page, as it is now.
CREATE VIEW pages AS
SELECT wiki_id, page_id,
       if(page_is_suppressed(source, event_entity, event_type, event_timestamp,
                             event_user_text_historical, event_meta_id, revision_id,
                             revision_deleted_parts,
                             coalesce(page_is_deleted, revision_is_deleted_by_page_deletion)),
          NULL, arg_max(page_title_historical, recency)) AS page_title,
       arg_max(page_namespace_historical, recency) AS page_namespace,
       arg_max(page_namespace_is_content_historical, recency) AS page_namespace_is_content,
       -- Deletions patch revision rows only. A snapshot does not say page_is_deleted of a page
       -- whose deletion was suppressed.
       coalesce(arg_max(coalesce(page_is_deleted, revision_is_deleted_by_page_deletion), recency)
                    FILTER (event_entity = 'revision'),
                arg_max(page_is_deleted, recency), false) AS page_is_deleted,
       min(event_timestamp) FILTER (event_entity = 'page' AND event_type = 'create')
           AS page_creation_timestamp,
       min(event_timestamp) FILTER (event_entity = 'revision') AS page_first_edit_timestamp,
       count(revision_id) AS page_edits
FROM (
    -- Within one second, revisions go by id, and come last, as each move leaves one.
    SELECT *, epoch_us(event_timestamp)::HUGEINT * 100_000_000_000
              + coalesce(revision_id + 1, (event_type = 'move')::INTEGER) AS recency
    FROM own_columns(history)
    WHERE event_entity IN ('revision', 'page') AND page_id > 0)
GROUP BY wiki_id, page_id;
