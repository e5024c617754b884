-- That wiki as dumpBackup writes it: stub.xml, which has no deleted pages, and log.xml.
CREATE MACRO contributor(id, name, indent) AS
format(E'{0}<contributor>\n{0}  {1}\n{0}</contributor>\n', indent,
       if(id IS NULL, format('<ip>{}</ip>', name),
          format(E'<username>{}</username>\n{}  <id>{}</id>', name, indent, id)));
CREATE MACRO head() AS '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Madeup</sitename>
    <dbname>madeupwiki</dbname>
    <base>https://wiki.example.org/wiki/Main_Page</base>
    <generator>MediaWiki 1.43.0</generator>
    <case>first-letter</case>
    <namespaces>
      <namespace key="0" case="first-letter" />
      <namespace key="1" case="first-letter">Talk</namespace>
      <namespace key="2" case="first-letter">User</namespace>
    </namespaces>
  </siteinfo>
';

COPY (
    SELECT concat(
        if(place = 1, format(E'  <page>\n    <title>{}</title>\n    <ns>{}</ns>\n    <id>{}</id>\n',
                             prefix(namespace) || title, namespace, page), ''),
        format(E'    <revision>\n      <id>{}</id>\n', revisions.id),
        if(parent > 0, format(E'      <parentid>{}</parentid>\n', parent), ''),
        strftime(time, E'      <timestamp>%Y-%m-%dT%H:%M:%SZ</timestamp>\n'),
        contributor(user_id, user_name, '      '),
        if(is_minor, E'      <minor/>\n', ''),
        format('      <comment>/* Section {0} */ Reworded, and added &quot;a source&quot;</comment>
      <origin>{0}</origin>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="{1}" sha1="{2}" location="tt:{0}" id="{0}" />
      <sha1>{2}</sha1>
    </revision>', revisions.id, size, sha1),
        if(revisions.id = latest, E'\n  </page>', ''))
    FROM (FROM revisions JOIN (SELECT * RENAME (id AS page) FROM pages) USING (page)
          WHERE NOT is_deleted ORDER BY page, id) revisions
) TO 'stub.xml' (FORMAT csv, HEADER false, QUOTE '', PREFIX head(), SUFFIX E'\n</mediawiki>\n');

COPY (
    SELECT concat(
        format(E'  <logitem>\n    <id>{}</id>\n', id),
        strftime(time, E'    <timestamp>%Y-%m-%dT%H:%M:%SZ</timestamp>\n'),
        contributor(user_id, user_name, '    '),
        format('    <type>{}</type>
    <action>{}</action>
    <logtitle>{}</logtitle>
    <params xml:space="preserve">{}</params>
  </logitem>', type, action, prefix(namespace) || title, parameters))
    FROM entries
) TO 'log.xml' (FORMAT csv, HEADER false, QUOTE '', PREFIX head(), SUFFIX E'\n</mediawiki>\n');
