-- The permanent accounts created in the range, each with its age in seconds at its first edit. That
-- is negative if an import credits it with an older edit, and NULL if the metric's window has none.
CREATE OR REPLACE MACRO newcomers() AS TABLE
WITH account AS MATERIALIZED (
    SELECT wiki_id, user_id, user_creation_timestamp AS created, user_is_created_by_self,
           user_is_created_by_system, seconds_between(created, user_first_edit_timestamp) AS known_age
    FROM user_state
    WHERE is_chosen(wiki_id) AND is_in_range(user_creation_timestamp) AND user_is_temporary IS NOT TRUE
), seen AS (
    -- The state's first edit may have been hidden since.
    SELECT account.wiki_id, account.user_id,
           min(seconds_between(created, event_timestamp)) AS visible_age,
           bool_or(floor(seconds_between(created, event_timestamp) / 86400) BETWEEN 30 AND 59)
               AS edited_in_second_month
    FROM revisions() edit
    JOIN account ON account.wiki_id = edit.wiki_id AND account.user_id = event_user_id
    WHERE is_in_reach(event_timestamp) AND author_id IS NOT NULL
    GROUP BY ALL)
SELECT period_of(created) AS period, wiki_of(wiki_id) AS wiki, user_is_created_by_self,
       user_is_created_by_system, if(known_age < 0, known_age, visible_age) AS age_at_first_edit,
       edited_in_second_month
FROM account LEFT JOIN seen USING (wiki_id, user_id);
