-- case bind placeholders [postgres mysql sqlite]
insert into w3 select a % 2, %s, %(x)s from s where b = ? and c in %s and a > :low and b like %s limit %s
=>
w3 <- s | s.a s.b s.c; x: ~s.a; y:; z:

-- case placeholders as rows [postgres sqlite mysql]
insert into w2 (x, y) values (%s, %s), (?, :y)
=>
w2 <-; x:; y:

-- case one placeholder for all rows [postgres]
insert into w2 (x, y) values %s
=>
w2 <-; x:; y:

-- case transactions [postgres sqlite mysql]
begin; insert into w2 select * from u; commit;
begin; drop table s; rollback;
begin; insert into w3 select * from s; savepoint a; delete from w3; rollback to savepoint a; commit
=>
w2 <- u; x: u.f; y: u.g; w3 <- s; x: s.a; y: s.b; z: s.c

-- case a transaction's modes [postgres]
begin transaction
  isolation level serializable, read write;
drop table s; rollback; insert into w2 select * from u
=>
w2 <- u; x: u.f; y: u.g

-- case a statement that runs into BEGIN TRAN is not lost unseen [tsql]
begin tran
insert into w2 select f, g from u
=>
problem 1 cannot parse

-- case ON CONFLICT [postgres sqlite]
insert into w2 as w select f, g from u where true on conflict (x) do update set y = w.y + excluded.x where w.x > 0 returning x
=>
w2 <- u w2 | w2.x; x: u.f; y: ~u.f u.g ~w2.y

-- case an upsert that only replaces does not read [postgres sqlite]
insert into w2 select f, g from u where true on conflict (x) do update set y = excluded.y;
insert into w3 select * from s where true on conflict do nothing
=>
w2 <- u; x: u.f; y: u.g; w3 <- s; x: s.a; y: s.b; z: s.c; inputs s u

-- case ON DUPLICATE KEY UPDATE [mysql]
insert ignore into w2 (x, y) select a, b from s on duplicate key update y = y + values(x) + s.c
=>
w2 <- s w2; x: s.a; y: ~s.a s.b ~s.c ~w2.y

-- case a row alias, and INSERT with SET [mysql]
insert into w2 values (1, 2) as new on duplicate key update y = new.x;
insert into w3 set z = (select max(f) from u), x = 1
=>
w2 <-; x:; y:; w3 <- u; z: +u.f; x:

-- case REPLACE [mysql sqlite]
replace into w2 select * from u
=>
w2 <- u; x: u.f; y: u.g

-- case SQLite's own spellings [sqlite]
pragma foreign_keys = on;
insert or replace into main.[w2] select `f`, "text" from u where rowid > 0;
create table y (i integer primary key autoincrement, j, unique (j)) without rowid;
create trigger g after insert on y begin delete from s; insert into t select * from s; end;
create unique index if not exists i on y (j)
=>
w2 <- u; x: u.f; y:; schema y i j

-- case UPDATE FROM [postgres sqlite]
update s as x set b = d, (a, c) = (select f, g from u) from t where x.a = t.a
=>
s <- s t u | s.a t.a; b: t.d; a: u.f; c: u.g

-- case UPDATE with a join [mysql]
update s join t on s.a = t.a set s.b = d, e = c
=>
s <- s t | s.a t.a; b: t.d; t <- s t | s.a t.a; e: s.c

-- case DELETE USING [postgres]
delete from only s using t where s.a = t.d
=>
s <- s t | s.a t.d

-- case DELETE with a join [mysql]
delete x from t join s x on x.a = t.d
=>
s <- s t | s.a t.d

-- case SELECT INTO [postgres tsql]
select a, b + 1 as k into o from s
=>
o <- s; a: s.a; k: ~s.b; schema o a k

-- case SELECT INTO a temporary table [postgres]
select a, b into temp y from s; insert into w2 table pg_temp.y
=>
w2 <- s; x: s.a; y: s.b

-- case T-SQL's temporary tables and batches [tsql]
select top 5 a, b into #y from [s] with (nolock)
go
update w set x = a from w2 w join #y y on y.b = w.y
=>
w2 <- s w2 | s.b w2.y; x: s.a

-- case CTEs that change data [postgres]
with moved as (delete from u where f > 0 returning *), kept as (insert into w2 select * from moved returning y)
insert into w3 (z) select y from kept
=>
u <- u | u.f; w2 <- u | u.f; x: u.f; y: u.g; w3 <- u | u.f; z: u.g

-- case RENAME TABLE [mysql]
create table y like u; insert into y select a, b from s; rename table u to old, y to u
=>
u <- s; f: s.a; g: s.b; rename u old; schema old f g

-- case search_path [postgres]
set search_path to "$user", ods, dw;
create table o as select a, k from s, x1
=>
ods.o <- s ods.x1; a: s.a; k: ods.x1.k

-- case function bodies do not run, and DO blocks do [postgres]
create or replace function f() returns void as $body$ begin delete from s; end; $body$ language plpgsql;
do $$ declare i int; begin if true then insert into w2 select * from u; end if; end $$
=>
w2 <- u; x: u.f; y: u.g

-- case a procedure is opaque [postgres mysql]
call refresh_all(1); insert into w2 select * from u
=>
w2 <- u; x!: u.f; y!: u.g; problem 1 refresh_all

-- case DELIMITER [mysql]
delimiter //
create procedure f() begin delete from s; end //
delimiter ;
# it's a comment
insert into w2 select * from u
=>
w2 <- u; x: u.f; y: u.g

-- case PostgreSQL's expressions [postgres]
create table o as select distinct on (id) js::jsonb ->> 'a' as x, row_to_json(z) as y, e, g, count(*) over (), (st).x as f, id::text from n, u z, unnest(arr) e, generate_series(1, id) g2 (g2) order by id, js
=>
o <- n u | n.id n.js; x: ~n.js; y: ~u.f ~u.g; e: ~n.arr; g: u.g; count:; f: ~n.st; id: ~n.id

-- case fewer values than columns [postgres]
insert into w3 select f, g from u
=>
w3 <- u; x: u.f; y: u.g

-- case COPY [postgres]
copy w2 (x, y) from '/in/a.csv' with (format csv); copy s (a) to '/out/a.csv'; copy (select f from u) to stdout; copy w3 from stdin
=>
w2 <- file:///in/a.csv; w3 <-; file:///out/a.csv <- s; a: s.a; inputs s u file:///in/a.csv

-- case MySQL's DDL [mysql]
create table y (`i` int unsigned not null auto_increment, j varchar(5) default ';' comment 'x', primary key (i), key k (j)) engine=InnoDB default charset=utf8mb4;
alter table y add column k int after i, modify j text, add index (k), drop primary key
=>
schema y i k j; types y int unsigned int text

-- case star modifiers and UNION BY NAME [duckdb]
create table o as select * exclude (c) replace (a + c as a) from s union all by name select * rename (f as b) from u
=>
o <- s u; a: ~s.a ~s.c; b: s.b u.f; g: u.g

-- case the warehouses of the clouds [snowflake bigquery redshift clickhouse oracle databricks starrocks]
insert into w2 select coalesce(a, b), sum(c) from s group by a, b
=>
w2 <- s | s.a s.b; x: ~s.a ~s.b; y: +s.c

-- case two dots stand for the default schema [tsql]
insert into other..o (i) select k from more..x
=>
other.dbo.o <- more.dbo.x; i: more.dbo.x.k
