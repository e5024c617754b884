// The stored form of the ledger. Later releases must go on reading it.

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "store/table/ledger.h"

template <>
struct nlohmann::adl_serializer<mwhist::Timestamp> {
  static void to_json(json& text, mwhist::Timestamp time) { text = mwhist::FormatTimestamp(time); }
  static void from_json(const json& text, mwhist::Timestamp& time) {
    time = mwhist::ParseTimestamp(text.get<std::string>()).value();
  }
};

namespace mwhist::store {

// These members' names are the stored keys. Format 1 has no `lost_from`.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TopicPosition, logged, delivered, last_event,
                                                sound_from, first_event, lost_from)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gaps, parents, revision_ids, log_ids)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Crawl, address, api_url, file_id, file_version, rebuilt_version,
                                   gaps, last_log_id, asked_until, read_at, rechecked_at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, job, period, finished, rows_added, rows_patched,
                                   rows_removed)

namespace {

using Json = nlohmann::json;

// Parses `text` and hands it to `read`.
template <typename Reader>
auto Read(std::string_view text, Reader read) {
  try {
    return read(text.empty() ? Json::object() : Json::parse(text));
  } catch (const std::exception& error) {
    throw Corrupt("the table's ledger is damaged ({}); run `mwhist check`", error.what());
  }
}

Day DayIn(const Json& text) { return ParseDay(text.get<std::string>()).value(); }
Month MonthIn(const Json& text) { return ParseMonth(text.get<std::string>()).value(); }

Streams StreamsIn(const Json& names) {
  Streams streams;
  for (const Json& name : names)
    streams.insert(model::StreamNamed(name.get<std::string>()).value());
  return streams;
}

Json FollowerJson(const Wikis& wikis, const Follower& follower) {
  Json json = {{"wikis", wikis}, {"origin", follower.origin}, {"topics", Json::array()}};
  for (const auto& [topic, position] : follower.topics) {
    json["topics"].emplace_back(position).update(
        {{"topic", topic.first}, {"partition", topic.second}});
  }
  for (const model::Stream stream : model::kStreams) {
    json["covered_until"][model::kStreamNames[stream]] = follower.covered_until[stream];
  }
  return json;
}

Follower FollowerIn(const Json& json) {
  Follower follower{.origin = json.at("origin")};
  for (const Json& topic : json.at("topics")) {
    follower.topics[{topic.at("topic"), topic.at("partition")}] = topic;
  }
  for (const model::Stream stream : model::kStreams) {
    follower.covered_until[stream] = json.at("covered_until").at(model::kStreamNames[stream]);
  }
  return follower;
}

Json AwaitedJson(const MentionsKey& key, const AwaitedRevisions& sample) {
  Json json = {{"revisions_of", FormatDay(key.of_revisions)},
               {"events_of", FormatDay(key.of_events)},
               {"by_tags", key.by_tags},
               {"sample_size", sample.sample_size},
               {"revisions", Json::array()}};
  for (const auto& [wiki, id, time] : sample.revisions) {
    json["revisions"].push_back({wiki, id, time});
  }
  return json;
}

std::pair<MentionsKey, AwaitedRevisions> AwaitedIn(const Json& json) {
  AwaitedRevisions sample{json.at("sample_size")};
  for (const Json& revision : json.at("revisions")) {
    sample.revisions.push_back({revision.at(0), revision.at(1), revision.at(2)});
  }
  return {{DayIn(json.at("revisions_of")), DayIn(json.at("events_of")), json.at("by_tags")},
          std::move(sample)};
}

}  // namespace

std::string Ledger::ToJson() const {
  Json json = {{"wikis", Json::object()}, {"coverage", Json::array()}, {"runs", runs}};
  for (const auto& [wiki, end] : wikis) {
    const std::optional<Month> month = SnapshotOf(wiki);
    json["wikis"][wiki] = {{"baseline", month ? Json(FormatMonth(*month)) : Json()}};
  }
  for (const auto& [wiki, stamp] : instant_baselines) {
    json["wikis"][wiki].update(
        {{"baseline_until", BaselineEnd(wiki).value()}, {"baseline_stamp", stamp}});
  }
  for (const std::string& wiki : without_log) json["wikis"][wiki]["without_log"] = true;
  for (const std::string& wiki : derived_state) json["wikis"][wiki]["derived_state"] = true;
  for (const auto& [wiki, stamp] : reconciled_at) {
    json["wikis"][wiki]["reconciled_at"] = stamp;
  }
  for (const auto& [wiki, stamp] : removed_at) json["wikis"][wiki]["removed_at"] = stamp;
  for (const auto& [wiki, day] : first_days) json["wikis"][wiki]["first_day"] = FormatDay(day);
  for (const auto& [wiki, periods] : doubts) {
    for (const auto& [from, until] : periods) {
      json["wikis"][wiki]["doubts"].push_back({{"from", from}, {"until", until}});
    }
  }
  for (const auto& [key, sample] : awaited) json["awaited"].push_back(AwaitedJson(key, sample));
  if (implicit_groups) json["implicit_groups"] = *implicit_groups;
  for (const Coverage& period : coverage) {
    json["coverage"].push_back({{"from", period.from},
                                {"until", period.until},
                                {"streams", NamesOf(period.streams)},
                                {"required", NamesOf(period.required)},
                                {"wikis", period.wikis},
                                {"vouched", period.is_vouched}});
  }
  if (highest_stamp) json["highest_stamp"] = *highest_stamp;
  for (const auto& [chosen, follower] : followers) {
    json["followers"].push_back(FollowerJson(chosen, follower));
  }
  if (!crawls.empty()) json["crawls"] = crawls;
  return json.dump();
}

Ledger Ledger::FromJson(std::string_view text) {
  if (text.empty()) return {};
  return Read(text, [](const Json& json) {
    Ledger ledger;
    for (const auto& [wiki, entry] : json.at("wikis").items()) {
      const Json& month = entry.at("baseline");
      ledger.wikis[wiki] = month.is_null() ? std::nullopt : std::optional(EndOf(MonthIn(month)));
      if (entry.contains("baseline_until")) {
        ledger.wikis[wiki] = entry["baseline_until"].get<Timestamp>();
        ledger.instant_baselines[wiki] = entry.at("baseline_stamp");
      }
      if (entry.value("without_log", false)) ledger.without_log.insert(wiki);
      if (entry.value("derived_state", false)) ledger.derived_state.insert(wiki);
      if (entry.contains("reconciled_at")) ledger.reconciled_at[wiki] = entry["reconciled_at"];
      if (entry.contains("removed_at")) ledger.removed_at[wiki] = entry["removed_at"];
      if (entry.contains("first_day")) {
        ledger.first_days[wiki] = DayIn(entry["first_day"]);
      }
      for (const Json& doubt : entry.value("doubts", Json::array())) {
        ledger.doubts[wiki].push_back({doubt.at("from"), doubt.at("until")});
      }
    }
    for (const Json& sample : json.value("awaited", Json::array()))
      ledger.awaited.insert(AwaitedIn(sample));
    if (json.contains("implicit_groups")) {
      ledger.implicit_groups = json["implicit_groups"].get<std::set<std::string>>();
    }
    for (const Json& period : json.at("coverage")) {
      ledger.coverage.push_back({period.at("from"), period.at("until"),
                                 StreamsIn(period.at("streams")), StreamsIn(period.at("required")),
                                 period.at("wikis").get<Wikis>(), period.value("vouched", false)});
    }
    if (json.contains("highest_stamp"))
      ledger.highest_stamp = json["highest_stamp"].get<Timestamp>();
    for (const Json& follower : json.value("followers", Json::array())) {
      ledger.followers[follower.at("wikis").get<Wikis>()] = FollowerIn(follower);
    }
    if (json.contains("crawls")) json["crawls"].get_to(ledger.crawls);
    json.at("runs").get_to(ledger.runs);
    return ledger;
  });
}

std::string ToJson(const Extents& extents) {
  Json json = Json::object();
  for (const auto& [wiki, months] : extents) {
    Json& counts = json[wiki] = Json::object();
    for (const auto& [month, rows] : months) counts[FormatMonth(month)] = rows;
  }
  return json.dump();
}

Extents ExtentsFromJson(std::string_view text) {
  return Read(text, [](const Json& json) {
    Extents extents;
    for (const auto& [wiki, counts] : json.items()) {
      auto& months = extents[wiki];
      for (const auto& [month, rows] : counts.items()) months[ParseMonth(month).value()] = rows;
    }
    return extents;
  });
}

std::string ToJson(const model::NamespaceMap& namespaces) {
  Json json = Json::object();
  for (const auto& [wiki, known] : namespaces) {
    Json& entry = json[wiki] = {{"content", Json::array()}, {"other", Json::array()}};
    for (const auto& [id, is_content] : known)
      entry[is_content ? "content" : "other"].push_back(id);
  }
  return json.dump();
}

model::NamespaceMap NamespacesFromJson(std::string_view text) {
  return Read(text, [](const Json& json) {
    model::NamespaceMap namespaces;
    for (const auto& [wiki, entry] : json.items()) {
      auto& known = namespaces[wiki];
      for (const Json& id : entry.at("content")) known[id.get<std::int32_t>()] = true;
      for (const Json& id : entry.at("other")) known[id.get<std::int32_t>()] = false;
    }
    return namespaces;
  });
}

}  // namespace mwhist::store
