/* jdbc.h: tables of PostgreSQL, MySQL and MariaDB, to scan, to look up and to write. */
#pragma once

#include "connector/connector.h"

extern const Connector jdbc_connector;
