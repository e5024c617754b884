-- How long reverted edits stood, by the type of editor who reverted them.
--
-- The time from an edit to its first revert, in the period of the edit. Self-reverts are left out,
-- and so are reverts that were reverted in turn. There is no limit of time, so a late revert can
-- still move a period whose first 48 hours are over.
--
-- Source: https://phabricator.wikimedia.org/T415140
-- Window: 48 hours
SELECT period_of(edit.event_timestamp) AS period,
       revert.editor_type AS reverted_by,
       count(*) AS reverted,
       quantile_disc(edit.revision_seconds_to_identity_revert, 0.5) AS median_seconds,
       quantile_disc(edit.revision_seconds_to_identity_revert, 0.9) AS p90_seconds
FROM counted_edits edit
JOIN counted_edits revert
  ON revert.wiki_id = edit.wiki_id
 AND revert.revision_id = edit.revision_first_identity_reverting_revision_id
WHERE is_chosen(edit.wiki_id) AND is_chosen(revert.wiki_id) AND is_in_range(edit.event_timestamp)
  AND NOT revert.revision_is_identity_reverted AND (edit.editor = revert.editor) IS NOT TRUE
GROUP BY period, reverted_by
