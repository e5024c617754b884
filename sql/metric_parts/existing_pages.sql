-- The chosen pages that exist and are not known to be redirects, each with its date.
CREATE OR REPLACE MACRO existing_pages() AS TABLE
SELECT wiki_id, page_id, coalesce(page_first_edit_timestamp, page_start_timestamp) AS created,
       page_namespace_is_content, page_is_redirect
FROM page_state
WHERE is_chosen(wiki_id) AND page_start_timestamp IS NOT NULL AND NOT page_is_deleted
  AND page_is_redirect IS NOT TRUE AND is_in_namespace(page_namespace, page_namespace_is_content);
