-- Every row, without what the wikis have hidden.
CREATE MACRO masked(source_table) AS TABLE
WITH moderated AS MATERIALIZED (
    SELECT source, wiki_id, event_entity, event_type, event_timestamp, event_user_text_historical,
           event_meta_id, page_id, revision_id, revision_parent_id, revision_deleted_parts,
           coalesce(page_is_deleted, revision_is_deleted_by_page_deletion) AS is_deleted
    FROM with_later_hidings(source_table)
    WHERE len(revision_deleted_parts) > 0 OR is_deleted OR event_type IN ('delete', 'restore')
), suppressed AS (
    SELECT wiki_id, page_id FROM moderated GROUP BY ALL
    HAVING page_is_suppressed(source, event_entity, event_type, event_timestamp,
                              event_user_text_historical, event_meta_id, revision_id,
                              revision_deleted_parts, is_deleted)
), hidden_authors AS (
    SELECT wiki_id, page_id, epoch(event_timestamp) AS time, revision_parent_id
    FROM moderated ANTI JOIN suppressed USING (wiki_id, page_id)
    WHERE list_contains(revision_deleted_parts, 'user')
), hidden_creators AS (
    SELECT DISTINCT wiki_id, page_id FROM hidden_authors WHERE coalesce(revision_parent_id, 0) = 0
), hidden_moments AS (
    -- The five seconds to either side of such a revision are the end of one ten-second slot and
    -- the start of the next. With a row for each slot, an event joins at most one.
    SELECT wiki_id, page_id, floor((time + side) / 10) AS slot,
           min(time - 5) FILTER (side < 0) AS hidden_from,
           max(time + 5) FILTER (side > 0) AS hidden_until
    FROM hidden_authors, (VALUES (-5), (5)) sides(side) GROUP BY ALL
), near_hidden_authors AS (
    -- Joining whole rows to all that is hidden would spill them, so narrow rows pick the few that
    -- give something away. Whoever created or moved a page also wrote the revision made with it.
    SELECT DISTINCT event.wiki_id, event.page_id, event_timestamp
    FROM with_later_hidings(source_table) event
    JOIN hidden_moments
      ON hidden_moments.wiki_id = event.wiki_id AND hidden_moments.page_id = event.page_id
     AND slot = floor(epoch(event_timestamp) / 10)
    WHERE event_entity = 'page'
      AND (epoch(event_timestamp) >= hidden_from OR epoch(event_timestamp) <= hidden_until)
), hidden_parents AS (
    -- The next revision's diff would give the hidden size away.
    SELECT DISTINCT wiki_id, revision_parent_id AS revision_id
    FROM with_later_hidings(source_table) child
    SEMI JOIN (FROM moderated WHERE list_contains(revision_deleted_parts, 'text')) parent
           ON parent.wiki_id = child.wiki_id AND parent.revision_id = child.revision_parent_id
    WHERE list_contains(revision_deleted_parts, 'text') IS NOT TRUE
), flagged AS (
    SELECT event.*,
           suppressed.page_id IS NOT NULL OR is_suppressed_later AS hides_title,
           hides_title OR list_contains(revision_deleted_parts, 'user')
               OR event_entity = 'page' AND (
                   event_type LIKE 'create%' AND hidden_creators.page_id IS NOT NULL
                   OR event_type IN ('create', 'create-page', 'move') AND near.page_id IS NOT NULL)
               AS hides_actor,
           list_contains(revision_deleted_parts, 'text') AS hides_text,
           hides_text OR parent.revision_id IS NOT NULL AS hides_diff
    FROM (SELECT *, is_suppressed_since(own.wiki_id, own.page_id) AS is_suppressed_later
          FROM with_later_hidings(source_table) own) event
    LEFT JOIN suppressed
           ON suppressed.wiki_id = event.wiki_id AND suppressed.page_id = event.page_id
    LEFT JOIN hidden_creators
           ON hidden_creators.wiki_id = event.wiki_id AND hidden_creators.page_id = event.page_id
    LEFT JOIN near_hidden_authors near
           ON near.wiki_id = event.wiki_id AND near.page_id = event.page_id
          AND near.event_timestamp = event.event_timestamp
    LEFT JOIN hidden_parents parent
           ON parent.wiki_id = event.wiki_id AND parent.revision_id = event.revision_parent_id
)
FROM blanked(flagged);
