#include "server.h"

#include "cli/commands.h"
#include "routes.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_CLIENTS = 64,
    EXCHANGE_LIMIT_MS = 10000, /* From one whole request or event to the next. */
    FEED_BLOCK_SIZE = 16384,
    PARTING_ROUNDS = 64, /* Each sends a block. */
};

typedef struct Server Server;

typedef struct Client {
    TAILQ_ENTRY(Client) link;
    Server *server;
    struct MHD_Connection *connection;
    int64_t deadline_ms;
    bool dropped; /* It has left the queue, and libmicrohttpd is yet to notice. */

    /* Of a page's feed. It has one event at a time, so a slow page misses some. */
    Viewer viewer;
    Text event;
    size_t sent;
    bool is_current; /* Its event has the latest figures. */
    bool parked;     /* Until there are new ones. */
} Client;

struct Server {
    Site site;
    struct MHD_Daemon *daemon;
    TAILQ_HEAD(, Client) clients; /* The nearest deadline first. */
    size_t client_count;
    int stop_event;
    bool stopping;
    pthread_t thread;
};

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Clients ------------------------------------------------------------------------------------ */

static void enqueue(Server *server, Client *client) {
    client->deadline_ms = now_ms() + EXCHANGE_LIMIT_MS;
    TAILQ_INSERT_TAIL(&server->clients, client, link);
    server->client_count++;
}

static void dequeue(Server *server, Client *client) {
    TAILQ_REMOVE(&server->clients, client, link);
    server->client_count--;
}

static void renew_deadline(Client *client) {
    dequeue(client->server, client);
    enqueue(client->server, client);
}

static void unpark(Client *client) {
    if (client->parked) MHD_resume_connection(client->connection);
    client->parked = false;
}

static void drop_oldest(Server *server) {
    Client *client = TAILQ_FIRST(&server->clients);
    dequeue(server, client);
    client->dropped = true;
    unpark(client);
    shutdown(
        MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        SHUT_RDWR);
}

/* A newcomer displaces the oldest, so that clients that dawdle cannot lock a probe out. */
static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode event) {
    Server *server = context;
    Client *client = *slot;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        if (server->client_count == MOST_CLIENTS) drop_oldest(server);
        *slot = client = checked(calloc(1, sizeof *client));
        *client = (Client){.server = server, .connection = connection};
        enqueue(server, client);
    } else {
        if (!client->dropped) dequeue(server, client);
        text_free(&client->event);
        free(client);
    }
}

static void make_event(Client *client) {
    client->is_current = true;
    client->event.size = client->sent = 0;
    text_put(&client->event, "data: ");
    status_write(&client->event, client->server->site.history, &client->viewer);
    text_put(&client->event, "\n\n");
    renew_deadline(client);
}

static ssize_t read_feed(void *context, uint64_t position, char *out, size_t room) {
    (void)position;
    Client *client = context;
    if (client->dropped) return MHD_CONTENT_READER_END_WITH_ERROR;
    if (client->sent == client->event.size) {
        if (!client->is_current) {
            make_event(client);
        } else if (client->server->stopping) {
            return MHD_CONTENT_READER_END_OF_STREAM;
        } else {
            client->parked = true;
            MHD_suspend_connection(client->connection);
            return 0;
        }
    }
    size_t size = MIN(room, client->event.size - client->sent);
    memcpy(out, client->event.data + client->sent, size);
    client->sent += size;
    return (ssize_t)size;
}

/* libmicrohttpd calls this when a request's headers are in, for each piece of a body, and then
 * until there is an answer. One that is given at the first call closes the connection. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *body, size_t *body_size, void **seen) {
    (void)version;
    (void)body;
    Server *server = context;
    Client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (server->stopping || client->dropped || *body_size) return MHD_NO;
    Request request = {connection, method, path};
    if (!request_only_reads(&request)) return request_answer(&server->site, &request);
    if (!*seen) {
        *seen = client;
        renew_deadline(client);
        return MHD_YES;
    }
    if (!request_is_for_feed(&server->site, &request))
        return request_answer(&server->site, &request);
    client->viewer = request_viewer(&request);
    return request_send(&request, MHD_HTTP_OK, EVENT_STREAM,
                        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, FEED_BLOCK_SIZE,
                                                          read_feed, client, NULL));
}

/* The thread --------------------------------------------------------------------------------- */

static void take_figures(Server *server) {
    history_record(server->site.history, weir_metrics_take(server->site.session));
    Client *client = NULL;
    TAILQ_FOREACH(client, &server->clients, link) {
        client->is_current = false;
        unpark(client);
    }
}

static void drop_overdue(Server *server) {
    while (server->client_count && TAILQ_FIRST(&server->clients)->deadline_ms <= now_ms())
        drop_oldest(server);
}

/* Returns false once the server is to stop. */
static bool wait_for_work(Server *server, int64_t until_ms) {
    int64_t wait_ms = until_ms - now_ms();
    MHD_UNSIGNED_LONG_LONG due_ms = 0;
    if (MHD_get_timeout(server->daemon, &due_ms) == MHD_YES && (int64_t)due_ms < wait_ms)
        wait_ms = (int64_t)due_ms;
    int sockets = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    struct pollfd events[] = {{server->stop_event, .events = POLLIN}, {sockets, .events = POLLIN}};
    poll(events, 2, wait_ms > 0 ? (int)wait_ms : 0);
    return !events[0].revents;
}

static void *serve(void *context) {
    Server *server = context;
    int64_t figures_due_ms = 0;
    while (wait_for_work(server, figures_due_ms)) {
        if (now_ms() >= figures_due_ms) {
            figures_due_ms = now_ms() + HISTORY_STEP_MS;
            take_figures(server);
            drop_overdue(server);
        }
        MHD_run(server->daemon);
    }
    /* Pages get the last figures, as far as their sockets take them without waiting. */
    server->stopping = true;
    take_figures(server);
    for (int round = 0; round < PARTING_ROUNDS; round++) MHD_run(server->daemon);
    return NULL;
}

/* Signals are for the other threads. Returns 0 or an errno value. */
static int start_thread(Server *server) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&server->thread, NULL, serve, server);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

/* Returns 0 or an errno value. Either way server_free follows. */
static int server_start(Server *server) {
    TAILQ_INIT(&server->clients);
    server->site.history = history_new();
    server->stop_event = eventfd(0, EFD_CLOEXEC);
    if (server->stop_event < 0) return errno;
    /* Clients that were dropped count for the library until it has closed them. */
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, server->site.listener.socket, MHD_OPTION_CONNECTION_LIMIT,
        2U * MOST_CLIENTS, MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_END);
    return server->daemon ? start_thread(server) : errno;
}

static void server_free(Server *server) {
    if (server->daemon) MHD_stop_daemon(server->daemon); /* Closes the listening socket too. */
    if (server->stop_event >= 0) close(server->stop_event);
    history_free(server->site.history);
}

int http_serve_during_command(Console *console, const Arguments *arguments) {
    Server server = {.site.session = console_session(console)};
    Listener *listener = &server.site.listener;
    int status = listener_open(console, arguments->http, listener);
    if (status != EXIT_SUCCESS) return status;
    int error = server_start(&server);
    if (error) {
        console_say(console, SAY_ERROR, "cannot start the HTTP server: %s", strerror(error));
        status = EXIT_FAILURE;
    } else {
        /* --quiet must not hide a port that the user cannot know. */
        console_say(console, arguments->quiet && listener->port_was_picked ? SAY_WARNING : SAY_NOTE,
                    "the dashboard is at http://%s:%u/", listener->host, listener->port);
        status = arguments->command->run(console, arguments);
        eventfd_write(server.stop_event, 1);
        pthread_join(server.thread, NULL);
    }
    server_free(&server);
    return status;
}
