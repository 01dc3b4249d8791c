-- The user says each fact's value in the chat that gives it, and a correction ends the fact that it replaces.
SELECT user_id, fact_id
FROM facts
ANTI JOIN (
    SELECT fact_id
    FROM facts JOIN (FROM messages WHERE speaker = 'user') AS said USING (user_id, seq)
    WHERE CASE WHEN contains(said.text, value) THEN true ELSE contains(lower(said.text), lower(value)) END
) USING (fact_id)
UNION ALL
SELECT fix.user_id, fix.fact_id
FROM facts AS fix JOIN facts AS replaced ON replaced.fact_id = fix.replaced_fact_id
WHERE replaced.valid_to IS DISTINCT FROM fix.valid_from OR replaced.value = fix.value OR replaced.key != fix.key
