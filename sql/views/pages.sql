-- One row for each page, as it is now, without the titles of suppressed ones.
CREATE VIEW pages AS
SELECT wiki_id, page_id,
       if(coalesce(is_suppressed, page_is_deleted)
              OR is_suppressed_since(page_state.wiki_id, page_state.page_id), NULL, page_title) AS page_title,
       page_namespace, page_namespace_is_content, page_is_deleted, page_creation_timestamp,
       page_first_edit_timestamp, coalesce(revisions, 0) AS page_edits, page_is_redirect,
       page_deletion_timestamp
FROM page_state LEFT JOIN (
    SELECT wiki_id, page_id, count(revision_id) AS revisions,
           page_is_suppressed(source, event_entity, event_type, event_timestamp,
                              event_user_text_historical, event_meta_id, revision_id,
                              revision_deleted_parts,
                              coalesce(page_is_deleted, revision_is_deleted_by_page_deletion))
               AS is_suppressed
    FROM own_columns(history) GROUP BY wiki_id, page_id) USING (wiki_id, page_id);
