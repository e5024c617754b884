-- Rows in the snapshot's spelling, whichever source they came from. That includes having no
-- values for a hidden author or hidden text. It looks at each row alone, and so is quick but leaves
-- what only other rows show to be hidden: titles, byte diffs and the actors of page rows.
CREATE MACRO respelled(source_table) AS TABLE
WITH spelled AS NOT MATERIALIZED (
    SELECT * REPLACE (
               if(coalesce(revision_parent_id, 0) = 0, revision_text_bytes, revision_text_bytes_diff)
                   AS revision_text_bytes_diff,
               if(is_revision, coalesce(revision_parent_id, 0), NULL) AS revision_parent_id,
               if(is_revision, coalesce(revision_deleted_parts, []), NULL) AS revision_deleted_parts,
               if(is_revision, revision_is_identity_reverted IS TRUE, NULL) AS revision_is_identity_reverted,
               if(is_revision, revision_is_identity_revert IS TRUE, NULL) AS revision_is_identity_revert),
           list_contains(revision_deleted_parts, 'user') AS hides_actor,
           list_contains(revision_deleted_parts, 'text') AS hides_text,
           hides_text AS hides_diff,
           false AS hides_title
    FROM (SELECT *, event_entity = 'revision' AS is_revision FROM own_columns(source_table)))
FROM blanked(spelled);
