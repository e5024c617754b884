#include "sources/events/event_parser.h"

#include <simdjson.h>

#include "sources/events/event_mapper.h"
#include "sources/events/json_errors.h"
#include "sources/events/record_framer.h"
#include "sources/limits.h"

namespace mwhist::sources {
namespace {

static_assert(kRecordPadding >= simdjson::SIMDJSON_PADDING);

// A value for EventMapper.
struct JsonValue {
  simdjson::dom::element element;

  bool is_null() const { return element.is_null(); }
  std::string ToJson() const { return simdjson::minify(element); }
  bool Get(auto& value) const { return element.get(value) == simdjson::SUCCESS; }
  static bool Get(Timestamp& /*time*/) { return false; }

  bool ForEachItem(auto visit) const {
    simdjson::dom::array items;
    if (!Get(items)) return false;
    for (const simdjson::dom::element item : items) visit(JsonValue{item});
    return true;
  }

  bool ForEachMember(auto visit) const {
    simdjson::dom::object object;
    // PHP writes an empty object as `[]`.
    if (!Get(object)) return element.is_array() && element.get_array().size() == 0;
    for (auto member = object.begin(), end = object.end(); member != end; ++member) {
      visit(member.key(), JsonValue{member.value()});
    }
    return true;
  }
};

}  // namespace

// simdjson's DOM checks every byte. On-Demand lets damage in skipped fields pass, and is no faster
// when, as here, most fields are read.
struct EventParser::State {
  simdjson::dom::parser json;
  EventMapper mapper;
};

EventParser::EventParser() : state_(std::make_unique<State>()) {
  if (state_->json.allocate(0, kMaxNesting + 1) != simdjson::SUCCESS) throw std::bad_alloc();
  state_->json.number_as_string(true);
}

EventParser::~EventParser() = default;

const ParsedRecord& EventParser::Parse(std::string_view record, Timestamp now, bool is_padded) {
  const std::size_t start = record.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || record[start] != '{') {
    return state_->mapper.Malformed(fmt::format("not a JSON object: {:?}", record.substr(0, 40)));
  }
  JsonValue root;
  const auto error = state_->json.parse(record.data(), record.size(), !is_padded).get(root.element);
  if (error != simdjson::SUCCESS) return state_->mapper.Malformed(WhyMalformed(error, record));
  return state_->mapper.Map(root, now);
}

}  // namespace mwhist::sources
