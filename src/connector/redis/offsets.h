#pragma once

#include "connector/kafka/redis_offsets.h"
