-- Active editors as Wikistats counts them.
--
-- Permanent accounts that are not now bots, by group or by name, with 5 or more edits in the period
-- to pages that are now in a content namespace and not deleted. Edits on the chosen wikis add up
-- by current user name.
--
-- Source: https://meta.wikimedia.org/wiki/Research:Wikistats_metrics/Editors
SELECT period, count(*) AS active_editors
FROM (
    SELECT period_of(event_timestamp) AS period, editor
    FROM counted_edits JOIN pages USING (wiki_id, page_id)
    WHERE is_chosen(wiki_id) AND is_in_range(event_timestamp) AND editor_type = 'user'
      AND page_namespace_is_content AND revision_is_deleted_by_page_deletion IS NOT TRUE
    GROUP BY ALL HAVING count(*) >= 5)
GROUP BY period
