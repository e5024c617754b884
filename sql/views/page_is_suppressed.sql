-- An aggregate over one page's rows. A suppressing deletion hides all parts of the page's revisions,
-- and its event names no actor. One that was read from the wiki's public log is none.
CREATE MACRO page_is_suppressed(source, entity, type, moment, actor, meta_id, revision, hidden,
                                is_deleted) AS
(arg_max_null(len(hidden), (moment, revision)) FILTER (entity = 'revision' AND is_deleted) = 3
 OR arg_max(type = 'delete' AND actor IS NULL AND (meta_id LIKE 'log:%') IS NOT TRUE, moment)
        FILTER (entity = 'page' AND source = 'events' AND type IN ('delete', 'restore'))) IS TRUE;
