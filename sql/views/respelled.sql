-- Rows in the snapshot's spelling, whichever source they came from. That includes having no
-- values for a hidden author or hidden text. It looks at each row alone, and so is quick but leaves
-- what only other rows show to be hidden: titles, byte diffs and the actors of page rows.
CREATE MACRO respelled(source_table) AS TABLE
SELECT * EXCLUDE (is_revision, hides_author, hides_text) REPLACE (
    if(hides_author, NULL, event_user_id) AS event_user_id,
    if(hides_author, NULL, event_user_central_id) AS event_user_central_id,
    if(hides_author, NULL, event_user_text_historical) AS event_user_text_historical,
    if(hides_author, NULL, event_user_is_bot_by_historical) AS event_user_is_bot_by_historical,
    if(hides_author, NULL, event_user_is_anonymous) AS event_user_is_anonymous,
    if(hides_author, NULL, event_user_is_temporary) AS event_user_is_temporary,
    if(hides_author, NULL, event_user_is_permanent) AS event_user_is_permanent,
    if(hides_author, NULL, event_user_registration_timestamp) AS event_user_registration_timestamp,
    if(hides_author, NULL, event_user_revision_count) AS event_user_revision_count,
    if(hides_author, NULL, event_user_groups_historical) AS event_user_groups_historical,
    if(hides_author, NULL, event_user_is_cross_wiki) AS event_user_is_cross_wiki,
    if(hides_text, NULL, revision_text_bytes) AS revision_text_bytes,
    if(hides_text, NULL, revision_text_sha1) AS revision_text_sha1,
    CASE WHEN hides_text THEN NULL
         WHEN coalesce(revision_parent_id, 0) = 0 THEN revision_text_bytes
         ELSE revision_text_bytes_diff END AS revision_text_bytes_diff,
    if(is_revision, coalesce(revision_parent_id, 0), NULL) AS revision_parent_id,
    if(is_revision, coalesce(revision_deleted_parts, []), NULL) AS revision_deleted_parts,
    if(is_revision, revision_is_identity_reverted IS TRUE, NULL) AS revision_is_identity_reverted,
    if(is_revision, revision_is_identity_revert IS TRUE, NULL) AS revision_is_identity_revert)
FROM (
    SELECT *,
           event_entity = 'revision' AS is_revision,
           list_contains(revision_deleted_parts, 'user') AS hides_author,
           list_contains(revision_deleted_parts, 'text') AS hides_text
    FROM query_table(source_table));
