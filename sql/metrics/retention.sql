-- The share of new editors who come back in their second 30 days.
--
-- The cohort is the permanent accounts, not created automatically, that edited in their first 30
-- days. Retained are those that also edited from day 30 up to, but not on, day 60. Each wiki's
-- account counts apart, in the period of its creation; the Foundation reports it two months later.
--
-- Source: https://github.com/wikimedia-research/movement-metrics (queries/new_editor_retention.sql)
-- Needs: user_change
-- Window: 60 days
SELECT period, wiki,
       count(*) AS cohort,
       count(*) FILTER (edited_in_second_month) AS retained,
       round(retained / cohort, 4) AS retention
FROM newcomers()
WHERE NOT user_is_created_by_system AND age_at_first_edit < 30 * 86400
GROUP BY period, wiki
