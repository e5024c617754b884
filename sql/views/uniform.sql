-- Rows in the snapshot's spelling, whichever source they came from, and without hidden values.
CREATE MACRO uniform(source_table) AS TABLE
SELECT * REPLACE (
    if(coalesce(revision_parent_id, 0) = 0, revision_text_bytes, revision_text_bytes_diff)
        AS revision_text_bytes_diff,
    if(event_entity = 'revision', coalesce(revision_parent_id, 0), NULL) AS revision_parent_id,
    if(event_entity = 'revision', coalesce(revision_deleted_parts, []), NULL)
        AS revision_deleted_parts,
    if(event_entity = 'revision', revision_is_identity_reverted IS TRUE, NULL)
        AS revision_is_identity_reverted,
    if(event_entity = 'revision', revision_is_identity_revert IS TRUE, NULL)
        AS revision_is_identity_revert)
FROM masked(source_table);
