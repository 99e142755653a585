opfleet(1) "opsuite"

# NAME

opfleet - look after a fleet's database

# SYNOPSIS

*opfleet* create URL [--cluster=NAME]

*opfleet* names URL FILE|DIR...

*opfleet* expire URL [--keep-days=N]

# DESCRIPTION

URL is http[s]://[USER@]HOST:PORT/DATABASE, as for oppush(1). Each action may be repeated.

*create*
	Makes the database and its tables, for accounts that may only insert, or for a cluster.

*names*
	Stores the functions of a build's programs and libraries, so that SQL can name their samples. Give the
	unstripped files, their debug files, or folders of them. opreport(1) does not need this.

*expire*
	Deletes old samples from this server. Run it once a day, for each shard.

# OPTIONS

*--cluster*=NAME
	Make this server a shard of that cluster in its remote\_servers. Run it for each of them.

*--keep-days*=N
	Keep what arrived today and in the N days before; the default is 30.

@login@
@about@
