select l.source as site, l."date", r."line", r.message, r.record
from ods.gateway_rejects as r
join ods.gateway_loads as l on l.id = r.load_id
where l.entity = 'TAX' and l.status = 'loaded'
order by l.source, l."date", r."line"
