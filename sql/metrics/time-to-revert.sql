-- How long reverted edits stood, by the type of editor who reverted them.
--
-- The time from an edit to its first revert, in the period of the edit. Self-reverts are left out,
-- and so are reverts that were reverted in turn. There is no limit of time, so a late revert can
-- still move a period whose first 48 hours are over.
--
-- The filters choose among the reverted edits, not the reverts.
--
-- Source: https://phabricator.wikimedia.org/T415140
-- Filters: namespace, tag, editor-type
-- Window: 48 hours
-- Looks ahead: a revert may come at any time
WITH undone AS (
    SELECT period_of(event_timestamp) AS period, wiki_id, author_id AS victim_id,
           author_name AS victim_name, revision_seconds_to_identity_revert AS seconds,
           revision_first_identity_reverting_revision_id AS revision_id
    FROM chosen_edits()
    WHERE is_in_namespace(page_namespace_historical, page_namespace_is_content_historical)
      AND revision_first_identity_reverting_revision_id IS NOT NULL
), reverts AS (
    SELECT period, wiki_id, seconds, COLUMNS('^author_')
    FROM revisions() JOIN undone USING (wiki_id, revision_id)
    WHERE is_in_reach(event_timestamp) AND revision_is_identity_revert
      AND revision_is_identity_reverted IS NOT TRUE
      AND coalesce(author_id = victim_id, author_name = victim_name) IS NOT TRUE)
SELECT period, wiki_of(wiki_id) AS wiki, editor_type AS reverted_by,
       count(*) AS reverted,
       quantile_disc(seconds, 0.5) AS median_seconds,
       quantile_disc(seconds, 0.9) AS p90_seconds
FROM attributed(reverts)
GROUP BY ALL
