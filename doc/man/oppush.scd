oppush(1) "opsuite"

# NAME

oppush - send a session's samples to a fleet's database

# SYNOPSIS

*oppush* --clickhouse=URL|--pyroscope=URL [OPTION...] [session:NAME] [archive:DIR|FILE.opz]

# DESCRIPTION

Sends the committed intervals that the server lacks, and exits. It only reads the session, so it needs no
privileges, and a collector never waits for it. Without a term it sends the current session.

Reports read ClickHouse with the term fleet:URL, and count each sample once, however often it was sent.
Pyroscope counts again what it is sent again, as after a lost reply. The guide fleet.md has the rest.

# OPTIONS

*--clickhouse*=http[s]://[USER@]HOST:PORT/DATABASE
	Send to this database. It and its tables are created if they are missing, and the account may.

*--pyroscope*=http[s]://[USER@]HOST:PORT
	Send pprof with names and lines to this server's /ingest. A collector-only build cannot.

*--session-dir*=DIR
	Where the samples are. The default is ./oprofile\_data if it exists, otherwise /var/lib/oprofile.

*--state-dir*=DIR
	Where to remember what was sent. The default is $STATE\_DIRECTORY, $XDG\_STATE\_HOME/opsuite, or
	~/.local/state/opsuite. If that is lost, the whole session is sent again.

*--follow*, *--interval*=TIME
	Stay, and send what is new every 10 s, or that often. After a failure it tries again for ever, with
	pauses that double from a second to about a quarter of an hour. SIGINT, SIGTERM and SIGHUP end it with
	status 0.

*--retries*=N
	Without --follow: how often to try again after a failure that may pass. The default is 3.

@login@
*-p*, *--image-path*=LIST; *-R*, *--root*=DIR
	For --pyroscope: where binaries are sought, as in opreport(1).

@about@
