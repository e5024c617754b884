// Usage: write_seeds RECORDING FOLDER. Gives each target's subfolder some sound inputs to start
// from.

#include <arrow/util/compression.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <ranges>
#include <string>
#include <vector>

#include "base/arrow_status.h"
#include "iceberg/spec/avro.h"
#include "iceberg/spec/compression.h"
#include "io/input_files.h"
#include "parquet_seeds.h"
#include "sample_table.h"
#include "sources/baseline/dump_layout.h"

namespace mwhist::fuzz {
namespace {

namespace avro = iceberg::avro;
using Seeds = std::map<std::string, std::vector<std::string>>;

// Every `step`th line of the file's first megabyte.
std::vector<std::string> SomeLines(const std::string& path, std::size_t step) {
  std::string text(1 << 20, '\0');
  text.resize(io::InputStream({.path = path}).Read(text));
  return text | std::views::split('\n') | std::views::stride(step) |
         std::ranges::to<std::vector<std::string>>();
}

void AddRecording(const std::string& recording, Seeds& seeds) {
  for (const auto& file : io::ListInputFiles(std::vector{recording + "/events"})) {
    seeds["event"].append_range(SomeLines(file.path, 7));
  }
  const std::string_view record = R"({"rev_id":1,"tags":["a\"}"],"meta":{"dt":""}})";
  const std::string_view document = "{\n  \"meta\": {\n    \"id\": \"]\"\n  },\n  \"tags\": []\n}";
  seeds["framing"] = {
      fmt::format("\xef\xbb\xbf{0}\r\n{0}{0}\n\nword\n{0}\n{0}", record),
      fmt::format("{0}\n{0}\n[\n{0},\n{1},null\n]\n", document, record),
      fmt::format("HTTP/2 200\r\na: b\r\n\r\n:ok\n\nevent: message\nid: [1]\ndata: {0}\n\n"
                  "event: error\ndata: a\ndata: b\n\nretry: 1\ndata: {{:ok\n\ndata: {0}",
                  record),
  };

  const std::string header = fmt::to_string(fmt::join(sources::DumpColumnNames(78), "\t"));
  for (const std::string& line :
       SomeLines(recording + "/dumps/2026-03/betawiki/2026-03.betawiki.all-time.tsv.bz2", 41)) {
    seeds["dump_line"].push_back(line);
  }
  seeds["dump_line"].push_back(header + "\n" + seeds["dump_line"].front());
  for (const std::size_t layout : sources::kDumpLayouts) {
    seeds["dump_line"].push_back("w" + std::string(layout - 1, '\t'));
  }

  seeds["wiki_answer"] = {
      R"(<link rel="EditURI" href="//a.example/w/api.php?action=rsd&amp;x">)",
      R"({"warnings":[{"code":"a","text":"b"}],"query":{"general":{"generator":"MediaWiki 1.43",
        "wikiid":"w","sitename":"W","time":"2026-03-01T00:00:00Z"},
        "namespaces":{"2":{"id":2,"name":"U"}},"userinfo":{"rights":["deletedhistory"]}}})",
      R"({"curtimestamp":"2026-03-01T00:00:00Z","continue":{"continue":"-||"},"query":{
        "pages":[{"pageid":1,"ns":1,"title":"T:A","revisions":[{"revid":2,"userhidden":true,
          "timestamp":"2026-03-01T00:00:00Z","user":"A","size":1,"tags":["a"],"sha1hidden":false,
          "sha1":"356a192b7913b04c54574d18c28d46e6395428ab"}]}],
        "logevents":[{"logid":1,"timestamp":"2026-03-01T00:00:00Z","type":"move","action":"move",
          "ns":0,"title":"A","params":{"target_ns":0,"target_title":"B"}}],
        "allusers":[{"userid":1,"name":"A","centralids":{"c":1},"attachedlocal":{"c":true}}]}})",
  };

  seeds["namespace"] = {
      fmt::to_string(fmt::join(SomeLines(recording + "/namespaces.csv", 20), "\n")),
      "Title\n\ndbname;namespace;\"namespace_is_content\"\r\nw;0;TRUE\r\n",
      R"({"dbname":"w","namespace":-1,"namespace_is_content":0})",
      R"({"query":{"general":{"wikiid":"w"},"namespaces":{"0":{"content":""}}},"error":{"code":1}})",
  };
}

std::string Packed(arrow::Compression::type format, std::string_view text) {
  const auto codec = Unwrap(arrow::util::Codec::Create(format));
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::string packed(codec->MaxCompressedLen(std::ssize(text), bytes), '\0');
  packed.resize(Unwrap(codec->Compress(std::ssize(text), bytes, std::ssize(packed),
                                       reinterpret_cast<std::uint8_t*>(packed.data()))));
  return packed;
}

// `bytes` is a file of one record. Mutations get nowhere in compressed bytes, so adds it unpacked
// too.
void AddAvroFile(const std::string& bytes, char letter, Seeds& seeds) {
  const avro::FileReader file(bytes);
  std::string record;
  file.ForEachRecord(
      [&](avro::Decoder& in, const avro::Node&) { record = in.Take(in.remaining()); });
  const std::string& schema = file.header().at("avro.schema");
  const std::string marker(16, 'm');
  avro::Encoder plain;
  plain.Raw("Obj\x01");
  plain.Long(1);
  plain.Bytes("avro.schema");
  plain.Bytes(schema);
  plain.Long(0);
  plain.Raw(marker);
  plain.Long(1);
  plain.Bytes(record);
  plain.Raw(marker);
  seeds["manifest"].append_range(std::vector{bytes, plain.bytes(), letter + record});
  seeds["avro"].append_range(std::vector{
      bytes, plain.bytes(), schema + "\n" + record, "deflate\n" + iceberg::Deflate(record),
      "snappy\n" + Packed(arrow::Compression::SNAPPY, record) + "0000",
      "zstandard\n" + Packed(arrow::Compression::ZSTD, record)});
}

void AddTable(Seeds& seeds) {
  SampleTable table;
  AddAvroFile(table.manifest_bytes, 'M', seeds);
  AddAvroFile(table.list_bytes, 'L', seeds);
  seeds["avro"].emplace_back(
      R"({"type":"record","name":"r","fields":[{"type":{"type":"enum","name":"a.e"}},)"
      R"({"type":{"type":"map","values":["null","e","float"]}}]})"
      "\n\x02\x02\x02k\x02\x02");
  const std::string written = ToJson(table.metadata);
  table.metadata.format_version = 1;
  seeds["table_metadata"] = {
      written, ToJson(table.metadata), Packed(arrow::Compression::GZIP, written),
      R"({"format-version":1,"location":"/t","last-updated-ms":1,"last-column-id":1,)"
      R"("schema":{"type":"struct","fields":[{"id":1,"name":"a","required":true,"type":"int"}]},)"
      R"("partition-spec":[{"source-id":1,"name":"a","transform":"void"}],"current-snapshot-id":1,)"
      R"("snapshots":[{"snapshot-id":1,"timestamp-ms":1,"manifests":["/t/m"]}]})"};
}

void AddBzip2(Seeds& seeds) {
  std::vector<std::string> texts = {"", "one\ttwo\n" + std::string(300, 'x')};
  // A block lists the bytes that it uses as 16-bit masks, so the choice of bytes can spell a mark.
  for (const std::uint64_t mark : {0x3141'5926'5359, 0x1772'4538'5090}) {
    std::string& text = texts.emplace_back();
    for (int bit = 0; bit < 48; ++bit) {
      if (((mark >> (47 - bit)) & 1) != 0) text += static_cast<char>(' ' + bit);
    }
  }
  std::string all = "\x01";
  for (const std::string& text : texts) {
    const auto packer =
        Unwrap(Unwrap(arrow::util::Codec::Create(arrow::Compression::BZ2))->MakeCompressor());
    std::string file(1000, '\0');
    auto* const into = reinterpret_cast<std::uint8_t*>(file.data());
    if (!text.empty()) {
      Unwrap(packer->Compress(std::ssize(text), reinterpret_cast<const std::uint8_t*>(text.data()),
                              std::ssize(file), into));
    }
    file.resize(Unwrap(packer->End(std::ssize(file), into)).bytes_written);
    all += file;
    seeds["bzip2"].append_range(
        std::vector{"\xf0" + file, fmt::format("\x02{0}\xfe{0}\xff\xff{0}", text)});
  }
  seeds["bzip2"].push_back(all);
}

void AddXmlDumps(Seeds& seeds) {
  const auto add = [&](std::string_view items) {
    seeds["xml_dump"].push_back(fmt::format(
        R"(@<mediawiki><siteinfo><dbname>a</dbname><base>//a/b</base><namespaces>
<namespace key="2">Benutzer</namespace></namespaces></siteinfo>{}</mediawiki> <mediawiki/>)",
        items));
  };
  constexpr std::string_view kItem =
      "<id>2</id><timestamp>2026-01-31T10:00:00Z</timestamp>"
      "<contributor><username>Zoë</username><id>3</id></contributor>";
  add(fmt::format(R"(<page><title>Benutzer:A</title><ns>2</ns><id>1</id><revision>{0}<minor/>
<parentid>1</parentid><text>a &amp; b</text><content><text bytes="1" sha1="b"/></content></revision>
<revision>{0}<comment deleted=""/><text bytes="-1" deleted=""/><sha1/></revision></page>)",
                  kItem));
  for (const auto& [type, parameters] : {
           std::pair("move", R"(a:2:{s:9:"4::target";s:12:"Benutzerin:B";s:10:"5::noredir";b:1;})"),
           {"merge", "B\n20260101000000"},
           {"block", "1 year, 2 weeks\nnocreate"},
           {"rights", R"(a:2:{s:12:"5::newgroups";a:1:{i:0;s:3:"bot";}i:1;O:1:"A":1:{i:0;N;}})"},
           {"renameuser", "New_name"},
       }) {
    add(fmt::format("<logitem>{}<type>{}</type><logtitle>A</logtitle><params>{}</params></logitem>",
                    kItem, type, parameters));
  }
}

void AddTypedText(Seeds& seeds) {
  seeds["sql"] = {
      R"(-- a;
SELECT 'it''s;', "a;""b", E'\';' /* ; /* ; */ */; ; (FROM t); $x$;$x$ $$;$$ a$b $1)",
      "/* a */ -- b\r\n\t",
  };
  seeds["spark_sql"] = {
      R"(WITH e AS (SELECT * FROM wmf.mediawiki_history WHERE snapshot = "2026-03")
SELECT substr(event_timestamp, 0, 7) `a month`, count(DISTINCT t), round(avg(page_id) / 2, 1)
FROM e LATERAL VIEW explode(revision_tags) x AS t WHERE page_title RLIKE '(?i)a\\b[^\\w]{2}'
AND size(event_user_groups) IN (0, '1') GROUP BY 1 HAVING count(*) > 1 ORDER BY 2 DESC LIMIT 3)",
      R"(CREATE TEMP VIEW v AS SELECT date_format(a.event_timestamp, "yyyy-MM 'at' HH") d,
CASE WHEN a.page_id > 1.5 THEN 'it\'s' END c, lag(b.user_id) OVER (ORDER BY b.user_id) l,
date(a.event_timestamp) + INTERVAL 1 MONTH, regexp_replace(a.user_text, '(a)', '$1')
FROM wmf.mediawiki_history a LEFT JOIN wmf.mediawiki_history b USING (wiki_db);
SELECT CAST(l AS DECIMAL(6, 2)) FROM v UNION ALL SELECT array(1, 2)[0])",
  };
  seeds["clause"] = {
      "Pmonths(timestamp), bucket(16, long), truncate(string, 2), s.int, \"a b\", identity(`7`)",
      "Pyear(date), hours(timestamptz), days(timestamp), '`', INT",
      "Sstring, days(timestamp) DESC NULLS FIRST, uuid asc nulls last, zorder(int)",
      "Fdate >= DATE '2026-01-01' AND timestamp < TIMESTAMP '2026-01-01 10:00:00+01'",
      "Fstring IN ('é''s', b) AND decimal BETWEEN -1.5 AND 2e3 AND double > inf",
      "Flong <= -9223372036854775808 and int > 2147483647 and fixed = ab and binary = ''",
      "Ftime = '10:00:00' AND uuid = 0123456789abcdef AND float = nan AND boolean == true",
  };
  seeds["word"] = {
      "T2026-03-01T12:00:00.1234567+01:00",
      "T2026-03-01 12:00 UTC",
      "T2026-02-28",
      "T2026-03",
      "S1.5 GiB",
      "S512",
      "C13 months",
      "C36h",
      "C2026-03-01",
      "As3://user@bucket:1/a%20b?key=%41&b",
      "F/a/Wiki=x%41/2026-03.enwiki.2001.tsv.bz2",
      "F2026-03.enwiki.all-time.TSV",
      "Fmd5sums.txt",
  };
}

}  // namespace
}  // namespace mwhist::fuzz

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  mwhist::fuzz::Seeds seeds;
  mwhist::fuzz::AddRecording(argv[1], seeds);
  mwhist::fuzz::AddTable(seeds);
  mwhist::fuzz::AddBzip2(seeds);
  mwhist::fuzz::AddXmlDumps(seeds);
  mwhist::fuzz::AddTypedText(seeds);
  seeds["parquet_file"] = mwhist::fuzz::ParquetFileSeeds();
  seeds["parquet_page"] = mwhist::fuzz::ParquetPageSeeds();
  for (const auto& [target, inputs] : seeds) {
    const std::filesystem::path folder = std::filesystem::path(argv[2]) / target;
    std::filesystem::create_directories(folder);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      std::ofstream(folder / fmt::format("seed-{}", i), std::ios::binary) << inputs[i];
    }
  }
}
