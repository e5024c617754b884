#include "io/sqlite.h"

#include <sqlite3.h>

#include "base/error.h"

namespace mwhist::io {
namespace {

struct Binder {
  sqlite3_stmt* statement = nullptr;
  int index = 0;

  // A null pointer would bind NULL.
  static const char* Start(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

  void operator()(std::int64_t number) { sqlite3_bind_int64(statement, ++index, number); }
  void operator()(std::string_view text) {
    sqlite3_bind_text64(statement, ++index, Start(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  void operator()(Sqlite::Blob blob) {
    sqlite3_bind_blob64(statement, ++index, Start(blob.bytes), blob.bytes.size(), SQLITE_STATIC);
  }
};

}  // namespace

std::int64_t Sqlite::Row::Number(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string_view Sqlite::Row::Bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Sqlite::Sqlite(const std::filesystem::path& file, Mode mode, std::string_view role,
               std::chrono::milliseconds patience)
    : name_(fmt::format("{} {}", role, file.string())), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | (mode == Mode::kCreate ? SQLITE_OPEN_CREATE : 0);
  const int status = sqlite3_open_v2(file.c_str(), &connection, flags, nullptr);
  connection_.reset(connection);
  if (status != SQLITE_OK) Throw();
  sqlite3_busy_timeout(connection, static_cast<int>(patience.count()));
}

void Sqlite::ForEach(std::string_view sql, Arguments arguments,
                     const std::function<void(const Row&)>& visit) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &prepared,
                           nullptr) != SQLITE_OK) {
      Throw();
    }
    found = statements_.try_emplace(std::string(sql), prepared, sqlite3_finalize).first;
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> running(found->second.get(),
                                                                      sqlite3_reset);
  Binder binder{running.get()};
  for (const auto& argument : arguments) std::visit(binder, argument);
  for (int status = 0; (status = sqlite3_step(running.get())) != SQLITE_DONE;) {
    if (status != SQLITE_ROW) Throw();
    visit(Row(running.get()));
  }
}

std::optional<std::string> Sqlite::Run(std::string_view sql, Arguments arguments) {
  std::optional<std::string> value;
  ForEach(sql, arguments, [&](const Row& row) { value = row.Bytes(0); });
  return value;
}

std::int64_t Sqlite::Number(std::string_view sql, Arguments arguments) {
  std::int64_t value = 0;
  ForEach(sql, arguments, [&](const Row& row) { value = row.Number(0); });
  return value;
}

std::int64_t Sqlite::changes() const { return sqlite3_changes64(connection_.get()); }

bool Sqlite::Commit() {
  const int status = sqlite3_exec(connection_.get(), "COMMIT", nullptr, nullptr, nullptr);
  if (status == SQLITE_BUSY || status == SQLITE_FULL) Throw();
  return status == SQLITE_OK;
}

void Sqlite::Throw() const {
  const int code = sqlite3_errcode(connection_.get());
  Cause cause = Cause::kTransient;
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) cause = Cause::kCorrupt;
  if (code == SQLITE_CANTOPEN || code == SQLITE_READONLY) cause = Cause::kRefused;
  throw Error(code == SQLITE_BUSY ? ErrorKind::kNotYet : ErrorKind::kFailed,
              fmt::format("cannot use {}: {}", name_, sqlite3_errmsg(connection_.get())), cause);
}

}  // namespace mwhist::io
