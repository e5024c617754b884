#include <algorithm>
#include <ranges>

#include "iceberg/catalog/leases.h"
#include "iceberg/catalog/rest/requests.h"
#include "iceberg/catalog/rest/session.h"
#include "iceberg/spec/json.h"
#include "iceberg/spec/metadata_json.h"
#include "iceberg/table/future_times.h"
#include "io/uri.h"

namespace mwhist::iceberg {
namespace {

using io::HttpResponse;

std::string WithLevelsJoinedBy(char separator, std::string database) {
  std::ranges::replace(database, '.', separator);
  return database;
}

std::string PathOf(const std::string& database) {
  return "namespaces/" + io::Escape(WithLevelsJoinedBy('\x1f', database));
}

std::string PathOf(const TableName& name) {
  return PathOf(name.database) + "/tables/" + io::Escape(name.name);
}

TableVersion VersionIn(const HttpResponse& response, const TableName& name) {
  try {
    const Json answer = ParseJson(response.body);
    return {.metadata_path = answer.at("metadata-location"),
            .metadata =
                std::make_shared<TableMetadata>(ParseTableMetadata(answer.at("metadata").dump()))};
  } catch (const std::exception& error) {
    // A parser's message quotes the answer, which may hold credentials for the table's storage.
    const bool is_ours = dynamic_cast<const Error*>(&error) != nullptr;
    // Whatever is wrong, no file is known to be damaged.
    throw Unsupported("cannot open the table {}: {}", name.ToString(),
                      is_ours ? error.what() : "the catalog's answer holds no table");
  }
}

// The server would take the snapshot's time for the table's, and then refuse its own as too early.
void RefuseFutureSnapshots(const TableMetadata& base, const TableMetadata& next,
                           std::optional<Timestamp> server_time) {
  if (!server_time || next.snapshots.empty()) return;
  const Snapshot& newest = next.snapshots.back();
  if (base.FindSnapshot(newest.id) != nullptr || newest.time <= base.last_updated ||
      newest.time <= *server_time + kClockTolerance) {
    return;
  }
  throw Failure(
      "this machine's clock says {}, and the catalog's {}; nothing was committed. Set the clock "
      "that is wrong",
      FormatTimestamp(newest.time), FormatTimestamp(*server_time));
}

class RestCatalog final : public Catalog, public std::enable_shared_from_this<RestCatalog> {
 public:
  RestCatalog(RestAddress address, ServerCatalogOptions options)
      : Catalog(std::move(options.storage)),
        session_(std::move(address)),
        warehouse_(std::move(options.warehouse)),
        leases_(options.lease_time) {}

  std::string DefaultLocation(const TableName& name) override {
    if (warehouse_.empty()) return "";
    return fmt::format("{}/{}/{}", warehouse_, WithLevelsJoinedBy('/', name.database), name.name);
  }

  std::optional<TableVersion> Load(const TableName& name) override {
    return Loaded(name, session_.Get(PathOf(name)));
  }

  std::vector<TableName> ListTables() override {
    std::vector<TableName> tables;
    for (const Json& levels : List("namespaces", "namespaces")) {
      const std::string database = levels.at(0);
      for (const Json& table : List(PathOf(database) + "/tables", "identifiers")) {
        tables.push_back({database, table.at("name")});
      }
    }
    return tables;
  }

  CommitResult Commit(const TableName& name, const TableVersion* base, TableMetadata next,
                      const Runtime& /*runtime*/) override {
    storage()->Sync();
    leases_.RequireHeld(name);
    if (base == nullptr) return Create(name, next);
    // The protocol cannot assert that properties, or the set of refs, are as they were.
    const HttpResponse current = session_.Get(PathOf(name));
    if (HasMovedOn(name, *base, current)) return {CommitOutcome::kConflict};
    RefuseFutureSnapshots(*base->metadata, next, current.date);

    const std::optional<HttpResponse> response =
        session_.Post(PathOf(name), rest::CommitRequest(*base->metadata, next));
    if (!response || response->ok()) return Settle(name, response, std::move(next));
    // A stale sequence number comes back as a bad request.
    if (response->status == 409 || HasMovedOn(name, *base, session_.Get(PathOf(name)))) {
      return {CommitOutcome::kConflict};
    }
    throw session_.Refusal(*response);
  }

  CommitOutcome Register(const TableName& name, const TableVersion* base,
                         const TableVersion& next) override {
    if (base != nullptr) return Catalog::Register(name, base, next);
    storage()->Sync();
    CreateDatabase(name.database);
    const std::optional<HttpResponse> response =
        session_.Post(PathOf(name.database) + "/register",
                      Json{{"name", name.name}, {"metadata-location", next.metadata_path}}.dump());
    if (!response) return CommitOutcome::kUnknown;
    if (response->ok()) return CommitOutcome::kDone;
    if (response->status == 409) return CommitOutcome::kConflict;
    throw session_.Refusal(*response);
  }

  std::unique_ptr<WriterSlot> TakeWriterSlot(const TableName& name, std::string_view purpose,
                                             std::chrono::milliseconds patience) override {
    return leases_.Take(shared_from_this(), name, purpose, patience);
  }

 private:
  // Asked for no page, a server must give everything.
  Json List(const std::string& path, const char* key) {
    const HttpResponse response = session_.Get(path);
    if (!response.ok()) throw session_.Refusal(response);
    return ParseJson(response.body).value(key, Json::array());
  }

  std::optional<TableVersion> Loaded(const TableName& name, const HttpResponse& response) const {
    if (response.status == 404) return std::nullopt;
    if (!response.ok()) throw session_.Refusal(response);
    return VersionIn(response, name);
  }

  bool HasMovedOn(const TableName& name, const TableVersion& base,
                  const HttpResponse& response) const {
    const std::optional<TableVersion> current = Loaded(name, response);
    return !current || current->metadata_path != base.metadata_path;
  }

  // After a commit that may have landed, nothing may be thrown.
  CommitResult Settle(const TableName& name, const std::optional<HttpResponse>& response,
                      TableMetadata wanted) {
    try {
      if (response) return {CommitOutcome::kDone, VersionIn(*response, name)};
      std::optional<TableVersion> found = Load(name);
      if (found && rest::NeedsNoUpdate(*found->metadata, wanted)) {
        return {CommitOutcome::kDone, *std::move(found)};
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the transaction looks once more.
    }
    return {CommitOutcome::kUnknown,
            {.metadata = std::make_shared<TableMetadata>(std::move(wanted))}};
  }

  CommitResult Create(const TableName& name, const TableMetadata& table) {
    CreateDatabase(name.database);
    const std::optional<HttpResponse> response =
        session_.Post(PathOf(name.database) + "/tables", rest::CreateRequest(name, table));
    if (!response || response->ok()) return Settle(name, response, table);
    if (response->status == 409) return {CommitOutcome::kConflict};
    throw session_.Refusal(*response);
  }

  void CreateDatabase(const std::string& database) {
    if (session_.Get(PathOf(database)).status != 404) return;
    if (const std::size_t dot = database.rfind('.'); dot != std::string::npos) {
      CreateDatabase(database.substr(0, dot));
    }
    Json levels = Json::array();
    for (const auto level : std::views::split(database, '.')) {
      levels.push_back(std::string_view(level));
    }
    const std::optional<HttpResponse> response =
        session_.Post("namespaces", Json{{"namespace", levels}}.dump());
    if (response && !response->ok() && response->status != 409) throw session_.Refusal(*response);
  }

  rest::Session session_;
  std::string warehouse_;
  Leases leases_;
};

}  // namespace

std::shared_ptr<Catalog> MakeRestCatalog(RestAddress address, ServerCatalogOptions options) {
  return std::make_shared<RestCatalog>(std::move(address), std::move(options));
}

}  // namespace mwhist::iceberg
