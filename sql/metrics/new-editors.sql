-- Newly registered users who edited within their first day.
--
-- Self-created permanent accounts whose first edit, in any namespace, came at most 86,400 seconds
-- after the account's creation. They count in the period of that creation.
--
-- Source: https://meta.wikimedia.org/wiki/Research:New_editor
-- Needs: user_change
-- Window: 24 hours
SELECT period, wiki, count(*) AS new_editors
FROM newcomers()
WHERE user_is_created_by_self AND age_at_first_edit <= 86400
GROUP BY ALL
