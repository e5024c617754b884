// An XML dump, in chunks whose size the first byte gives. They must not change the records.

#include <simdjson.h>

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fuzzer.h"
#include "sources/xml/dump_parser.h"

namespace mwhist::fuzz {
namespace {

using Records = std::vector<std::variant<std::string, model::RevisionRecord, model::LogRecord>>;

class KeepingSink final : public sources::xml::DumpSink {
 public:
  void Add(const sources::xml::Site& site) override { records_.emplace_back(site.database); }

  void Add(const model::RevisionRecord& revision) override {
    Require(revision.id > 0 && revision.page_id > 0 &&
            simdjson::validate_utf8(revision.title.text));
    Require(revision.sha1.empty() || revision.sha1.size() == 31);
    Require(!revision.hidden.text || (revision.sha1.empty() && !revision.bytes));
    Require(!revision.hidden.user || !revision.actor);
    records_.emplace_back(revision);
  }

  void Add(const model::LogRecord& entry, bool /*is_understood*/) override {
    Require(!entry.target || (entry.title && simdjson::validate_utf8(entry.target->text)));
    Require(simdjson::validate_utf8(entry.old_name) && simdjson::validate_utf8(entry.new_name));
    records_.emplace_back(entry);
  }

  const Records& records() const { return records_; }

 private:
  Records records_;
};

std::optional<Records> RecordsIn(std::string_view text, std::size_t chunk_bytes) {
  const auto next = [&] {
    std::string chunk(text.substr(0, chunk_bytes));
    text.remove_prefix(chunk.size());
    return chunk;
  };
  KeepingSink sink;
  const std::vector<sources::xml::DumpSink*> sinks = {&sink};
  if (!Succeeds([&] { sources::xml::ParseDump("dump.xml", next, sinks); })) return std::nullopt;
  return sink.records();
}

}  // namespace

void Try(std::string_view input) {
  if (input.empty()) return;
  const std::string_view text = input.substr(1);
  const auto whole = RecordsIn(text, text.size());
  const auto in_chunks = RecordsIn(text, 1 + static_cast<unsigned char>(input.front()));
  Require(!whole || !in_chunks || whole == in_chunks);
}

}  // namespace mwhist::fuzz
