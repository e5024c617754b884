#include "load/ingest/intake.h"

#include <fmt/ranges.h>

#include <numeric>
#include <ranges>
#include <unordered_map>

#include "base/list_some.h"
#include "load/ingest/rejects.h"
#include "model/derive.h"

namespace mwhist::load {
namespace {

constexpr std::int64_t kRecordsPerReject = 1000;

struct TextHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const {
    return std::hash<std::string_view>()(text);
  }
};

// One thread's part of the intake.
class alignas(64) EventRouter : model::RowSink {
 public:
  EventRouter(int worker, const IngestRequest& request, const store::Ledger& ledger,
              store::EventBuffer& buffer)
      : worker_(worker),
        request_(request),
        ledger_(ledger),
        buffer_(buffer),
        implicit_groups_(ledger.implicit_groups
                             ? std::vector(std::from_range, *ledger.implicit_groups)
                             : model::kImplicitGroups) {}

  void TurnTo(const std::optional<sources::HivePlace>& place) {
    filed_under_ = place ? std::optional(place->day) : std::nullopt;
    streams_here_ = &streams_of_table[place ? place->table : ""];
  }

  void Take(const model::Event& event) {
    // Only the folders of the days named are read, so a folder's day must be its events' day.
    const Day day = request_.days && filed_under_ ? *filed_under_ : DayOf(event.delivered);
    (*streams_here_)[event.stream()] = true;
    const std::string_view name = model::WikiOf(event);
    wiki_ = &WikiNamed(name);
    ++wiki_->events;
    sightings_[event.stream()].AddEvent(event.delivered);
    if (!wiki_->wanted ||
        (request_.days && (day < request_.days->first || day > request_.days->last))) {
      ++not_asked_for;
      return;
    }
    if (wiki_->settings.Covers(event.delivered)) {
      ++before_baseline;
      return;
    }
    if (wiki_->partition == nullptr || wiki_->day != day) {
      wiki_->partition = &buffer_.PartitionFor(worker_, day, name);
      wiki_->day = day;
    }
    ++wiki_->partition->events;
    wiki_->partition->last_delivery = std::max(wiki_->partition->last_delivery, event.delivered);
    if (request_.days) mentions_[day].Add(name, event);
    deriver_.Derive(event, wiki_->settings, *this);
  }

  void TakeCanary(model::Stream stream, Timestamp delivered) {
    (*streams_here_)[stream] = true;
    sightings_[stream].AddCanary(delivered);
  }

  void TakePlace(const sources::TopicPlace& place, Timestamp delivered) {
    if (request_.days) offsets_.Add(place, delivered);
  }

  void AddTo(Evidence& evidence) const {
    evidence.offsets.Merge(offsets_);
    for (const model::Stream stream : model::kStreams)
      evidence.sightings[stream].Merge(sightings_[stream]);
    for (const auto& [name, wiki] : wikis_) evidence.events_by_wiki[name] += wiki.events;
    for (const auto& [day, mentions] : mentions_) evidence.mentions[day].Merge(mentions);
  }

  std::int64_t before_baseline = 0;
  std::int64_t not_asked_for = 0;
  std::map<std::string, model::PerStream<bool>> streams_of_table;

 private:
  struct Wiki {
    model::WikiSettings settings;
    bool wanted = false;
    std::int64_t events = 0;
    Day day;
    store::EventBuffer::Partition* partition = nullptr;  // That day's.
  };

  Wiki& WikiNamed(std::string_view name) {
    if (const auto found = wikis_.find(name); found != wikis_.end()) return found->second;
    Wiki& wiki = wikis_[std::string(name)];
    wiki.wanted = request_.wikis.empty() || request_.wikis.contains(name);
    wiki.settings.implicit_groups = implicit_groups_;
    if (const std::optional<Month> month = ledger_.BaselineOf(name)) {
      wiki.settings.baseline_end = EndOf(*month);
    }
    return wiki;
  }

  void Add(const model::CandidateRow& candidate) override {
    buffer_.Add(worker_, *wiki_->partition, candidate);
  }
  void Add(const model::LogEntry& entry) override {
    buffer_.Add(worker_, *wiki_->partition, entry);
  }

  int worker_;
  const IngestRequest& request_;
  const store::Ledger& ledger_;
  store::EventBuffer& buffer_;
  std::vector<std::string> implicit_groups_;
  model::PerStream<model::Sightings> sightings_;
  Offsets offsets_;
  std::map<Day, Mentions> mentions_;
  model::Deriver deriver_;
  std::unordered_map<std::string, Wiki, TextHash, std::equal_to<>> wikis_;
  std::optional<Day> filed_under_;
  model::PerStream<bool>* streams_here_ = nullptr;
  Wiki* wiki_ = nullptr;  // That of the event in hand.
};

sources::EventFiles InputOf(const IngestRequest& request) {
  if (request.records) {
    return {.files = {{.path = request.job,
                       .size = std::ssize(*request.records),
                       .content = request.records}},
            .places = {std::nullopt}};
  }
  return sources::ListEventFiles(request.paths, request.days.transform([](DayRange days) {
    return std::pair(days.first, days.last);
  }));
}

// Going by its events, or else by its name.
store::Streams StreamsOf(const std::string& table, std::span<EventRouter> routers) {
  store::Streams streams;
  for (EventRouter& router : routers) {
    for (const model::Stream stream : model::kStreams) {
      if (router.streams_of_table[table][stream]) streams.insert(stream);
    }
  }
  if (const auto named = sources::StreamOfTable(table); named && streams.empty())
    streams.insert(*named);
  return streams;
}

void NoteFolders(const sources::EventFiles& input, std::span<EventRouter> routers,
                 Evidence& evidence) {
  for (const std::string& table : input.hourly_tables) {
    evidence.in_hour_folders.merge(StreamsOf(table, routers));
  }
  for (const sources::MissingHours& hours : input.missing) {
    // A table of some other stream leaves no gap.
    Gap gap{hours, StreamsOf(hours.table, routers)};
    if (!gap.streams.empty()) evidence.gaps.push_back(std::move(gap));
  }
}

void JudgeInput(const IngestRequest& request, const sources::EventCounts& read,
                const RejectKeeper& rejects, bool has_folders, Reporter& reporter) {
  const std::int64_t events = std::reduce(read.events.values.begin(), read.events.values.end());
  const std::int64_t records = events + read.canaries + read.unrelated + read.rejects;
  if (read.rejects > 0) {
    const std::string found = fmt::format(
        "{} of {} records could not be read:\n{}They are kept in {}, and all reasons in {}.",
        read.rejects, records, rejects.Examples(), rejects.records_path(), rejects.reasons_path());
    const std::int64_t allowed = request.max_rejects.value_or(records / kRecordsPerReject);
    if (read.rejects > allowed) {
      throw BadInput(
          "{}\nNothing was published. Mend the input, or pass --max-rejects {} to go on without "
          "them.",
          found, read.rejects);
    }
    reporter.Warn(found + "\nOnce mended, that file can be ingested.");
  }
  // A day's input may be empty because the day was quiet, or has not landed yet.
  const bool may_be_empty = request.days && records == 0 &&
                            (has_folders || request.require_complete || request.assume_complete);
  if (events + read.canaries == 0 && !may_be_empty) {
    throw BadInput(
        "no page_change, revision tags, revision visibility or user_change event is among the {} "
        "records of {}{}; nothing was published",
        records, ListSome(request.paths, 5),
        request.days && records == 0 ? " for the days named" : "");
  }
}

}  // namespace

IngestReport TakeIn(const store::Workspace& workspace, const IngestRequest& request,
                    const store::Ledger& ledger, store::EventBuffer& buffer, Evidence& evidence) {
  const Runtime& runtime = workspace.runtime;
  std::vector<EventRouter> routers;
  routers.reserve(static_cast<std::size_t>(runtime.threads));
  for (int worker = 0; worker < runtime.threads; ++worker) {
    routers.emplace_back(worker, request, ledger, buffer);
  }
  const sources::EventFiles input = InputOf(request);
  RejectKeeper rejects(workspace);
  const sources::EventSink sink = {
      .event = [&](int worker, const model::Event& event) { routers[worker].Take(event); },
      .reject = [&](const sources::Reject& reject) { rejects.Keep(reject); },
      .canary = [&](int worker, model::Stream stream,
                    Timestamp delivered) { routers[worker].TakeCanary(stream, delivered); },
      .place = [&](int worker, const sources::TopicPlace& place,
                   Timestamp delivered) { routers[worker].TakePlace(place, delivered); },
      .turn_to = [&](int worker, std::size_t file) { routers[worker].TurnTo(input.places[file]); }};
  IngestReport report{.read = sources::ReadEvents(input.files, sink, runtime)};
  rejects.Close();
  report.rejects_path = rejects.records_path();
  NoteFolders(input, routers, evidence);
  JudgeInput(request, report.read, rejects, !evidence.in_hour_folders.empty(), *runtime.reporter);

  report.gaps = evidence.gaps;
  for (const EventRouter& router : routers) {
    report.before_baseline += router.before_baseline;
    report.not_asked_for += router.not_asked_for;
    router.AddTo(evidence);
  }
  return report;
}

}  // namespace mwhist::load
