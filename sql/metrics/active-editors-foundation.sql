-- Active editors as the Wikimedia Foundation counts them.
--
-- Permanent accounts with 5 or more edits in the period to what was then a content namespace, also
-- on pages deleted later. An account is left out if it is a bot now, by group or by name, or was
-- one at any of its edits in the period. Edits on the chosen wikis add up by present user name.
--
-- The Foundation's global figure takes a fixed list of project families: choose those wikis.
--
-- Source: https://meta.wikimedia.org/wiki/Research:Monthly_active_editor
-- Filters: tag
-- Needs: namespaces
SELECT period, wiki, count(*) AS active_editors
FROM foundation_editors()
GROUP BY ALL
