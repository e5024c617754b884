#pragma once

#include "sources/wiki/connection.h"
#include "sources/wiki/wiki_api.h"

namespace mwhist::sources::api {

// Starts a session, whose cookies the connection keeps. A refused password is not tried again.
void LogIn(Connection& connection, const BotPassword& login);

// Says how to log in, or what the login lacks.
Error AccessDenied(const Connection& connection, const std::optional<BotPassword>& login);

}  // namespace mwhist::sources::api
