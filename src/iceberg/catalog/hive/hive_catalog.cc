#include <algorithm>

#include "base/text.h"
#include "iceberg/catalog/hive/table_entry.h"
#include "iceberg/catalog/hive/table_lock.h"
#include "iceberg/catalog/leases.h"
#include "iceberg/catalog/pointer_catalog.h"
#include "iceberg/catalog/server_catalogs.h"
#include "iceberg/spec/locations.h"
#include "io/identity.h"
#include "io/settings.h"

namespace mwhist::iceberg {
namespace {

using hive::Connection;
using Client = metastore::MetastoreClient;

constexpr int kOwnerIsUser = 1;

// The metastore ignores case in names, but not in its locks, whose names it also pastes into SQL.
TableName HiveName(const TableName& name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (!std::ranges::all_of(name.database + name.name, is_plain)) {
    throw UsageError("a metastore cannot hold the name {}: use only letters, digits and _",
                     name.ToString());
  }
  return {LowerCase(name.database), LowerCase(name.name)};
}

std::optional<metastore::Table> FindTable(Connection& connection, const TableName& name) {
  metastore::TableRequest request;
  request.database = name.database;
  request.name = name.name;
  std::optional<metastore::Table> entry;
  connection.Retrying([&](Client& client) {
    try {
      metastore::TableReply reply;
      client.get_table_req(reply, request);
      entry = std::move(reply.table);
    } catch (const metastore::Absent&) {
      entry.reset();
    }
  });
  return entry;
}

std::optional<std::string> DatabaseLocation(Connection& connection, const std::string& name) {
  std::optional<std::string> location;
  connection.Retrying([&](Client& client) {
    try {
      metastore::Database database;
      client.get_database(database, name);
      location = WithoutTrailingSlashes(database.location);
    } catch (const metastore::Absent&) {
      location.reset();
    }
  });
  return location;
}

class HiveCatalog final : public PointerCatalog, public std::enable_shared_from_this<HiveCatalog> {
 public:
  HiveCatalog(HiveAddress address, ServerCatalogOptions options)
      : PointerCatalog(std::move(options.storage)),
        address_(std::move(address)),
        warehouse_(std::move(options.warehouse)),
        leases_(options.lease_time) {}

  std::string DefaultLocation(const TableName& given) override {
    const TableName name = HiveName(given);
    if (!warehouse_.empty()) return FolderOf(name.database) + '/' + name.name;
    Connection connection(address_);
    const std::optional<std::string> folder = DatabaseLocation(connection, name.database);
    if (folder) return *folder + '/' + name.name;
    throw Failure(
        "the metastore has no database {}; check --table, or pass --warehouse to create it there",
        name.database);
  }

  std::vector<TableName> ListTables() override {
    Connection connection(address_);
    std::vector<std::string> databases;
    connection.Retrying([&](Client& client) { client.get_all_databases(databases); });
    std::vector<TableName> tables;
    for (const std::string& database : databases) {
      std::vector<std::string> names;
      connection.Retrying([&](Client& client) { client.get_all_tables(names, database); });
      for (std::string& name : names) tables.push_back({database, std::move(name)});
    }
    return tables;
  }

  std::unique_ptr<WriterSlot> TakeWriterSlot(const TableName& name, std::string_view purpose,
                                             std::chrono::milliseconds patience) override {
    return leases_.Take(shared_from_this(), HiveName(name), purpose, patience);
  }

 private:
  std::string FolderOf(const std::string& database) const {
    return fmt::format("{}/{}.db", warehouse_, database);
  }

  std::optional<std::string> ReadPointer(const TableName& name) override {
    Connection connection(address_);
    return FindTable(connection, HiveName(name)).transform(hive::MetadataPathOf);
  }

  CommitOutcome SwapPointer(const TableName& given, const TableVersion* base,
                            const TableVersion& next) override {
    const TableName name = HiveName(given);
    Connection connection(address_);
    if (base == nullptr) CreateDatabase(connection, name.database);
    // A renewal may be slow, so the one that is due is made before others have to wait.
    leases_.RequireHeld(name);
    hive::TableLock lock(connection, name, leases_.duration() * 5 / 2);
    leases_.RequireHeld(name);

    std::optional<metastore::Table> entry = FindTable(connection, name);
    if (base == nullptr ? entry.has_value()
                        : !entry || hive::MetadataPathOf(*entry) != base->metadata_path) {
      return CommitOutcome::kConflict;
    }
    if (!entry) entry = hive::NewEntry(name);
    hive::UpdateEntry(*entry, base, next);
    if (!lock.IsHeld()) {
      throw NotYet("the metastore's lock on {} was lost, so nothing was committed; try again",
                   name.ToString());
    }
    const CommitOutcome outcome = Store(connection, *entry, base);
    try {
      // Without the lock, another writer may have overwritten the commit.
      return outcome != CommitOutcome::kDone || lock.IsHeld() ? outcome : CommitOutcome::kUnknown;
    } catch (const Error&) {
      return CommitOutcome::kUnknown;
    }
  }

  static CommitOutcome Store(Connection& connection, const metastore::Table& entry,
                             const TableVersion* base) {
    const bool is_new = base == nullptr;
    metastore::Context context;
    // Else the server lists all the table's files.
    context.properties["DO_NOT_UPDATE_STATS"] = "true";
    if (!is_new) {
      // Newer servers then refuse a change that arrives after its lock is gone.
      context.properties["expected_parameter_key"] = "metadata_location";
      context.properties["expected_parameter_value"] = base->metadata_path;
    }
    CommitOutcome outcome = CommitOutcome::kDone;
    try {
      connection.Once([&](Client& client) {
        try {
          is_new ? client.create_table(entry)
                 : client.alter_table_with_environment_context(entry.database, entry.name, entry,
                                                               context);
        } catch (const metastore::Present&) {
          // The server retries its own database calls, so even this may be our table.
          outcome = CommitOutcome::kUnknown;
        }
      });
      return outcome;
    } catch (const Connection::Refused&) {
      throw;
    } catch (const Error& error) {
      io::ProcessSettings().reporter->Warn(error.what());
      return CommitOutcome::kUnknown;
    }
  }

  void CreateDatabase(Connection& connection, const std::string& name) const {
    if (DatabaseLocation(connection, name)) return;
    metastore::Database database;
    database.name = name;
    if (!warehouse_.empty()) database.__set_location(hive::WithScheme(FolderOf(name)));
    database.__set_owner(io::HadoopUser());
    database.__set_owner_kind(kOwnerIsUser);
    try {
      connection.Retrying([&](Client& client) {
        try {
          client.create_database(database);
        } catch (const metastore::Present&) {  // NOLINT(bugprone-empty-catch): just as good.
        }
      });
    } catch (const Error&) {
      // Of two that create it at once, one gets a plain failure.
      if (!DatabaseLocation(connection, name)) throw;
    }
  }

  HiveAddress address_;
  std::string warehouse_;
  Leases leases_;
};

}  // namespace

bool MayApplyStaleCommits(const Catalog& catalog) {
  return dynamic_cast<const HiveCatalog*>(&catalog) != nullptr;
}

std::shared_ptr<Catalog> MakeHiveCatalog(HiveAddress address, ServerCatalogOptions options) {
  return std::make_shared<HiveCatalog>(std::move(address), std::move(options));
}

}  // namespace mwhist::iceberg
