#include "iceberg/catalog/sqlite_catalog.h"

#include <sqlite3.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/error.h"
#include "iceberg/catalog/file_lock.h"
#include "iceberg/catalog/pointer_catalog.h"
#include "iceberg/spec/json.h"

namespace mwhist::iceberg {
namespace {

constexpr int kBusyTimeoutMillis = 60'000;

constexpr std::string_view kCreateTables = R"(
  CREATE TABLE IF NOT EXISTS iceberg_tables (
    catalog_name VARCHAR(255) NOT NULL,
    table_namespace VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    metadata_location VARCHAR(1000),
    previous_metadata_location VARCHAR(1000),
    PRIMARY KEY (catalog_name, table_namespace, table_name)))";

constexpr std::string_view kCreateNamespaces = R"(
  CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
    catalog_name VARCHAR(255) NOT NULL,
    namespace VARCHAR(255) NOT NULL,
    property_key VARCHAR(255) NOT NULL,
    property_value VARCHAR(1000),
    PRIMARY KEY (catalog_name, namespace, property_key)))";

constexpr std::string_view kWhereTable =
    "WHERE catalog_name = ?1 AND table_namespace = ?2 AND table_name = ?3";

// One connection. Closing it rolls back a transaction that is still open.
class Database {
 public:
  Database(const std::filesystem::path& file, int flags) : path_(file) {
    sqlite3* connection = nullptr;
    const int status = sqlite3_open_v2(file.c_str(), &connection, flags, nullptr);
    connection_.reset(connection);
    if (status != SQLITE_OK) Throw();
    sqlite3_busy_timeout(connection, kBusyTimeoutMillis);
  }

  // Returns the first column of the first row, if there is one.
  std::optional<std::string> Run(std::string_view sql,
                                 std::initializer_list<std::string_view> arguments = {}) {
    sqlite3_stmt* raw = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &raw,
                           nullptr) != SQLITE_OK) {
      Throw();
    }
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(raw,
                                                                               sqlite3_finalize);
    int index = 0;
    for (const std::string_view text : arguments) {
      sqlite3_bind_text(raw, ++index, text.data(), static_cast<int>(text.size()), SQLITE_STATIC);
    }
    const int status = sqlite3_step(raw);
    if (status == SQLITE_DONE) return std::nullopt;
    if (status != SQLITE_ROW) Throw();
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(raw, 0));
    return text != nullptr ? text : "";
  }

  bool HasColumn(std::string_view table, std::string_view column) {
    return Run("SELECT 1 FROM pragma_table_info(?1) WHERE lower(name) = ?2", {table, column})
        .has_value();
  }

  bool ChangedARow() const { return sqlite3_changes(connection_.get()) == 1; }

  CommitOutcome Commit() {
    const int status = sqlite3_exec(connection_.get(), "COMMIT", nullptr, nullptr, nullptr);
    if (status == SQLITE_OK) return CommitOutcome::kDone;
    if (status == SQLITE_BUSY || status == SQLITE_FULL) Throw();
    return CommitOutcome::kUnknown;
  }

 private:
  [[noreturn]] void Throw() const {
    const int code = sqlite3_errcode(connection_.get());
    const bool busy = code == SQLITE_BUSY;
    Cause cause = Cause::kTransient;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) cause = Cause::kCorrupt;
    if (code == SQLITE_CANTOPEN || code == SQLITE_READONLY) cause = Cause::kRefused;
    throw Error(
        busy ? ErrorKind::kNotYet : ErrorKind::kFailed,
        fmt::format("cannot use the catalog {}: {}", path_, sqlite3_errmsg(connection_.get())),
        cause);
  }

  std::string path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
};

class SqliteCatalog final : public PointerCatalog {
 public:
  SqliteCatalog(std::filesystem::path file, std::string catalog_name, std::string warehouse,
                std::shared_ptr<io::Storage> storage)
      : PointerCatalog(std::move(storage)),
        file_(std::move(file)),
        catalog_name_(std::move(catalog_name)),
        warehouse_(std::move(warehouse)) {}

  std::string DefaultLocation(const TableName& name) override {
    std::string folder = name.database;
    std::ranges::replace(folder, '.', '/');
    return fmt::format("{}/{}/{}", warehouse_, folder, name.name);
  }

  std::unique_ptr<WriterSlot> TakeWriterSlot(const TableName& name, std::string_view purpose,
                                             std::chrono::milliseconds patience) override {
    return TakeFileLock(file_.parent_path() / ".locks", name, purpose, patience);
  }

  std::vector<TableName> ListTables() override {
    const std::optional<std::string> names =
        SelectFromTables("json_group_array(json_array(table_namespace, table_name))",
                         "WHERE catalog_name = ?1", {catalog_name_});
    std::vector<TableName> tables;
    for (const Json& name : ParseJson(names.value_or("[]"))) {
      tables.push_back({name.at(0), name.at(1)});
    }
    return tables;
  }

 private:
  std::optional<std::string> ReadPointer(const TableName& name) override {
    return SelectFromTables("metadata_location", kWhereTable,
                            {catalog_name_, name.database, name.name});
  }

  // Passes over views.
  std::optional<std::string> SelectFromTables(
      std::string_view value, std::string_view where,
      std::initializer_list<std::string_view> arguments) const {
    std::error_code error;
    if (!std::filesystem::exists(file_, error) && !error) return std::nullopt;
    // Writable if it can be, so that the journal of a killed writer is rolled back.
    Database database(file_, SQLITE_OPEN_READWRITE);
    if (!database.HasColumn("iceberg_tables", "table_name")) return std::nullopt;
    const bool typed = database.HasColumn("iceberg_tables", "iceberg_type");
    return database.Run(fmt::format("SELECT {} FROM iceberg_tables {} {}", value, where,
                                    typed ? "AND coalesce(iceberg_type, 'TABLE') = 'TABLE'" : ""),
                        arguments);
  }

  CommitOutcome SwapPointer(const TableName& name, const TableVersion* base,
                            const TableVersion& next) override {
    std::error_code reported_by_sqlite;
    std::filesystem::create_directories(file_.parent_path(), reported_by_sqlite);
    Database database(file_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    // Files are deleted on the strength of a commit, so it must survive a power cut.
    database.Run("PRAGMA synchronous = EXTRA");
    database.Run("BEGIN IMMEDIATE");
    if (base == nullptr) {
      Insert(database, name, next.metadata_path);
    } else {
      database.Run(
          fmt::format("UPDATE iceberg_tables SET metadata_location = ?4, "
                      "previous_metadata_location = ?5 {} AND metadata_location = ?5",
                      kWhereTable),
          {catalog_name_, name.database, name.name, next.metadata_path, base->metadata_path});
    }
    return database.ChangedARow() ? database.Commit() : CommitOutcome::kConflict;
  }

  void Insert(Database& database, const TableName& name, std::string_view path) const {
    database.Run(kCreateTables);
    database.Run(kCreateNamespaces);
    database.Run(
        "INSERT OR IGNORE INTO iceberg_namespace_properties (catalog_name, namespace, "
        "property_key, property_value) VALUES (?1, ?2, 'exists', 'true')",
        {catalog_name_, name.database});
    const bool typed = database.HasColumn("iceberg_tables", "iceberg_type");
    database.Run(fmt::format("INSERT OR IGNORE INTO iceberg_tables (catalog_name, table_namespace, "
                             "table_name, metadata_location{}) VALUES (?1, ?2, ?3, ?4{})",
                             typed ? ", iceberg_type" : "", typed ? ", 'TABLE'" : ""),
                 {catalog_name_, name.database, name.name, path});
  }

  std::filesystem::path file_;
  std::string catalog_name_;
  std::string warehouse_;
};

}  // namespace

std::shared_ptr<Catalog> MakeSqliteCatalog(std::filesystem::path file, std::string catalog_name,
                                           std::string warehouse,
                                           std::shared_ptr<io::Storage> storage) {
  return std::make_shared<SqliteCatalog>(std::move(file), std::move(catalog_name),
                                         std::move(warehouse), std::move(storage));
}

}  // namespace mwhist::iceberg
