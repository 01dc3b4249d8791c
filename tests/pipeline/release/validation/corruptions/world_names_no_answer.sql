UPDATE calendar SET title = title || ' (' || claim_id || ')'
FROM calendar_entries AS entries
WHERE entries.entry_id = calendar.entry_id AND claim_id IS NOT NULL;
